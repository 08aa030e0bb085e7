"""Text that would run, fetch or mislead if a page took it for markup."""

from made_up import judged_rows

# Each address is a file beside the page, so that even a fault reaches no network.
MARKUP = """</title></svg></pre>"'><script>document.title='ran'</script><img src=probe.png>"""
STYLE = """</style><link rel=stylesheet href=probe.css>{{ 7*7 }}&lt;"""
HIDDEN = "\u202egnp.exe\x1b[2J\x07"
HIDDEN_SPELT = r"\u202egnp.exe\x1b[2J\x07"


def rows(count, start=0, split=None):
    made = judged_rows(count, start=start, split=split, old=0.6, new=0.98)
    for number, row in enumerate(made):
        row |= {
            "id": f"{MARKUP}{row['id']}",
            "input": f"{STYLE} {row['input']}",
            "output": f"{MARKUP} {HIDDEN} שלום {'W' * 300} {row['output']}",
            "system": f"{number % 3}{MARKUP}",
            "slice": f"{number % 5 // 3}{STYLE}{HIDDEN}",
        }
    return made


def report(project, folder):
    """On a project in which every name, reason and case is hostile."""
    project.add(rows(60, split="dev"), rows(30, start=60, split="gate"))
    project.challenge("column:old")
    project.approve("column:new", by=MARKUP, why=STYLE + HIDDEN)
    project.reveal(f"{MARKUP}r60", why=MARKUP, by=HIDDEN)
    project.report(output=folder / "report.html")
    return folder / "report.html"
