def solve(task, ask, judge):
    prompt = f"{task.input} Reply with one fenced block of code."
    draft = ask(prompt)
    if judge(draft).verdict == "pass":
        return draft
    return ask(f"{prompt}\n\nA reviewer rejected this attempt:\n{draft}")
