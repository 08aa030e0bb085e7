import re


def passes(task, output):
    """This runs in the sandbox, where an exception is a failure."""
    fenced = re.search(r"```\w*\n(.*?)```", output, re.DOTALL)
    names = {}
    exec(fenced[1] if fenced else output, names)
    return bool(eval(task["test"], names))
