# Draws the table of scripts/bench-everyday at 10,000 tasks:
#   awk -f scripts/bench-chart.awk docs/measurements.md >docs/speed.svg

BEGIN { FS = " *[|] *"; left = 190; step = 26; scale = 42 }

$3 == "10000" && $5 ~ /ms$/ { name[++rows] = $2; time[rows] = $4; ratio[rows] = $6 }

END {
  printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"760\" height=\"%d\" font-family=\"sans-serif\" font-size=\"13\">\n", rows * step + 46
  print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
  print "<text x=\"10\" y=\"20\" font-weight=\"bold\">Times one sqlite3 statement, at 10,000 tasks. The line is the target.</text>"
  for (row = 1; row <= rows; row++) {
    y = 10 + row * step
    target = name[row] ~ /^(add|show)$/ ? 2 : 4
    printf "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n", left - 8, y + 13, name[row]
    printf "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"18\" fill=\"%s\"/>\n", left, y, ratio[row] * scale, (ratio[row] > target ? "#c2410c" : "#4146c5")
    printf "<rect x=\"%d\" y=\"%d\" width=\"2\" height=\"24\"/>\n", left + target * scale, y - 3
    printf "<text x=\"%d\" y=\"%d\">%s (%s)</text>\n", left + 8 + scale * (ratio[row] > target ? ratio[row] : target), y + 13, ratio[row], time[row]
  }
  print "</svg>"
}
