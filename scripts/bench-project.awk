# A seeded project for the benchmarks. Words follow Zipf's law.
#   kind=tasks      prints a batch. With done=0.6, the older 60% are claimed, noted and completed.
#   kind=decisions  writes docs/adr; with dialect=nygard, as adr-tools does. With forbid=1, each has a pattern.
#   kind=code       writes source files into src/area0 to src/area299; one in ten cites a decision.
#   kind=memories   prints learnings for `cleo memory import`; every fifth is about a folder.
#   kind=backlog    writes backlog/tasks, as Backlog.md does.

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

function call(operation, params) {
  print "{\"operation\": \"" operation "\", \"params\": {" params "}}"
}

function history(n,    id) {
  if (n % 100 == 1) return
  id = "\"taskId\": \"T" n "\""
  call("tasks.claim", id)
  call("tasks.complete", id ", \"note\": \"" words(12) "\"")
  if (n % 100 == 0) call("tasks.complete", "\"taskId\": \"T" (n - 99) "\"")
}

function memory(n,    paths) {
  if (n % 5 == 0) paths = "\"src/area" (n / 5) % 300 "/**\""
  print "{\"insight\": \"" words(10) "\", \"source\": \"a build\", \"confidence\": 0.8, \"paths\": [" paths "]}"
}

function backlog_task(n,    title, file) {
  title = words(5)
  file = "backlog/tasks/task-" n " - " title ".md"
  printf "---\nid: TASK-%d\ntitle: %s\nstatus: %s\nassignee: []\n", n, title, (n <= done * count ? "Done" : "To Do") > file
  printf "created_date: '2030-01-31 12:00'\nlabels: [%s]\ndependencies: [%s]\n---\n\n", word(), (n % 100 > 40 ? "TASK-" (n - 1) : "") > file
  printf "## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\n%s\n<!-- SECTION:DESCRIPTION:END -->\n", words(25) > file
  close(file)
}

function decision(n,    file) {
  file = sprintf("docs/adr/%04d-%s.md", n, word())
  if (dialect == "nygard") printf "# %d. %s\n\nDate: 2030-01-31\n\n## Status\n\nAccepted\n\n", n, words(5) > file
  else printf "---\nstatus: accepted\ngoverns: [\"src/area%d/**\"]\n%s---\n# %s\n\n", n % 300, (forbid ? "forbid: banned" n "\n" : ""), words(5) > file
  printf "## Context\n\n%s\n\n## Considered Options\n\n* %s\n* %s\n\n", words(150), words(3), words(3) > file
  printf "## Decision\n\n%s\n\n## Consequences\n\n%s\n", words(40), words(80) > file
  close(file)
}

function code(n,    file, line) {
  file = "src/area" n % 300 "/file" n ".rs"
  print "// " words(12) (n % 10 == 7 ? " See ADR-" n % 1000 "." : "") > file
  for (line = 0; line < 30; line++) print "let " word() " = " word() "_" word() "(" word() ");" > file
  close(file)
}

BEGIN {
  srand(1)
  known = split("cache test update error user config query index build page login token export retry timeout schema", common)
  split("ba de fi go ku la me ni po ru sa te vi wo xu ya ze ha jo ki", syllable)
  for (n = 1; n <= count; n++) {
    if (kind == "decisions") decision(n)
    else if (kind == "memories") memory(n)
    else if (kind == "code") code(n)
    else if (kind == "backlog") backlog_task(n)
    else call("tasks.add", task(n))
  }
  for (n = 1; kind == "tasks" && n <= done * count; n++) history(n)
}
