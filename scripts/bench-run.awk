# For scripts/bench-run: writes a seeded graph of 30 tasks of 2 to 6 s into `folder`, and prints how
# long `jobs` workers take if they know every time and always start the longest remaining path.
# cleo is told only each task's size.

function generate(    n, other, depends, size) {
  print "{\"operation\": \"tasks.add\", \"params\": {\"title\": \"Epic\", \"type\": \"epic\"}}" > (folder "/batch")
  for (n = 2; n <= last; n++) {
    seconds[n] = 2 + int(rand() * 5)
    print seconds[n] > sprintf("%s/T%03d", folder, n)
    depends = ""
    for (other = 2; other < n; other++) {
      if (rand() >= 1.5 / n) continue
      waits[n, other] = 1
      depends = depends (depends ? ", " : "") "\"T" other "\""
    }
    size = seconds[n] <= 2 ? "s" : seconds[n] <= 4 ? "m" : "l"
    printf "{\"operation\": \"tasks.add\", \"params\": {\"title\": \"Part %d\", \"parent\": \"T1\", \"size\": \"%s\", \"depends\": [%s]}}\n", n, size, depends > (folder "/batch")
  }
}

function is_ready(n, now,    other) {
  for (other = 2; other < n; other++) if ((n, other) in waits && !(other in ends && ends[other] <= now)) return 0
  return !(n in ends)
}

BEGIN {
  srand(seed)
  last = 31
  generate()
  for (n = last; n >= 2; n--) {
    path[n] += seconds[n]
    for (other = 2; other < n; other++) if ((n, other) in waits && path[n] > path[other]) path[other] = path[n]
  }
  for (now = 0; started < last - 1; now++) {
    busy = 0
    for (n in ends) busy += ends[n] > now
    for (; busy < jobs; busy++) {
      best = 0
      for (n = 2; n <= last; n++) if (is_ready(n, now) && path[n] > path[best]) best = n
      if (!best) break
      ends[best] = now + seconds[best]
      if (ends[best] > makespan) makespan = ends[best]
      started++
    }
  }
  print makespan
}
