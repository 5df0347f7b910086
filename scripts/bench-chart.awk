# Draws the ratios of the everyday commands at 10,000 tasks:
#   awk -f scripts/bench-chart.awk docs/measurements.md >docs/speed.svg

BEGIN { FS = " *[|] *"; left = 190; step = 26; scale = 100 }

/^#/ { is_everyday = /Everyday commands/ }
is_everyday && $3 ~ /ms$/ { name[++rows] = $2; time[rows] = $3; ratio[rows] = $4 }

END {
  printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"760\" height=\"%d\" font-family=\"sans-serif\" font-size=\"13\">\n", rows * step + 46
  print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
  print "<text x=\"10\" y=\"20\" font-weight=\"bold\">Times one sqlite3 statement, at 10,000 tasks</text>"
  for (row = 1; row <= rows; row++) {
    y = 10 + row * step
    printf "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n", left - 8, y + 13, name[row]
    printf "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"18\" fill=\"#4146c5\"/>\n", left, y, ratio[row] * scale
    printf "<text x=\"%d\" y=\"%d\">%s (%s)</text>\n", left + 8 + scale * ratio[row], y + 13, ratio[row], time[row]
  }
  print "</svg>"
}
