# A seeded project for scripts/bench: kind=tasks prints a batch, kind=decisions writes docs/adr.
# Every task is open, which is the most work for ranking. Words follow Zipf's law.

function word(    rank) {
  rank = int(exp(rand() * log(5000)))
  return rank <= known ? common[rank] : syllable[rank % 20 + 1] syllable[int(rank / 20) % 20 + 1] syllable[int(rank / 400) + 1]
}

function words(n,    text) {
  for (text = word(); --n > 0;) text = text " " word()
  return text
}

function task(n,    fields) {
  fields = "\"title\": \"" words(5) "\", \"description\": \"" words(25) "\""
  if (n % 100 == 1) return fields ", \"type\": \"epic\""
  fields = fields ", \"parent\": \"T" (n - (n - 1) % 100) "\", \"priority\": \"P" int(rand() * 4) "\", \"labels\": [\"" word() "\"]"
  if (n % 100 > 40 || n % 100 == 0) fields = fields ", \"depends\": [\"T" (n - 1 - int(rand() * 30)) "\"]"
  return fields
}

function decision(n,    file) {
  file = sprintf("docs/adr/%04d-%s.md", n, word())
  printf "---\nstatus: accepted\ngoverns: [\"src/area%d/**\"]\n---\n# %s\n\n", n % 300, words(5) > file
  printf "## Context\n\n%s\n\n## Considered Options\n\n* %s\n* %s\n\n", words(150), words(3), words(3) > file
  printf "## Decision\n\n%s\n\n## Consequences\n\n%s\n", words(40), words(80) > file
  close(file)
}

BEGIN {
  srand(1)
  known = split("cache test update error user config query index build page login token export retry timeout schema", common)
  split("ba de fi go ku la me ni po ru sa te vi wo xu ya ze ha jo ki", syllable)
  for (n = 1; n <= count; n++) {
    if (kind == "decisions") decision(n)
    else print "{\"operation\": \"tasks.add\", \"params\": {" task(n) "}}"
  }
}
