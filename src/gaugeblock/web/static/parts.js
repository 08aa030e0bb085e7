// The pieces of a screen. Text only ever becomes a text node: nothing here parses HTML.

// Controls and invisible characters, but for the joiners and marks that some scripts need.
const HIDDEN = /((?![\n\t\u061c\u200c-\u200f]|\r\n)[\p{Cc}\p{Cf}])/u;
const VERDICTS = { pass: "Pass", fail: "Fail", a: "A is better", b: "B is better", tie: "Tie" };

export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value || value === 0) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity).filter(Boolean)) {
    for (const part of typeof child === "string" ? spelt(child) : [child]) element.append(part);
  }
  return element;
}

function spelt(text) {
  const code = (part) => `U+${part.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  const shown = (part, at) => (at % 2 ? el("bdi", { class: "hidden" }, code(part)) : part);
  return text.split(HIDDEN).map(shown).filter(Boolean);
}

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const list = (items) => items.length > 0 && el("ul", {}, items.map((item) => el("li", {}, item)));
export const named = (verdict, none) =>
  verdict === null ? none : (VERDICTS[verdict] ?? `${+verdict.toFixed(3)}`);

export function button(text, key, onclick, attributes = {}) {
  const shortcut = key?.replace(/^[A-Z]$/, "Shift+$&");
  const hint = key && key !== text && el("kbd", { "aria-hidden": "true" }, shortcut.replace("Shift+", "⇧").toUpperCase());
  return el("button", { type: "button", "aria-keyshortcuts": shortcut, onclick, ...attributes }, text, hint);
}

function built(node, isNested) {
  if (typeof node === "string") return node;
  const [tag, style, children] = node;
  // A list takes its direction from its items only if they set none of their own.
  const dir = !isNested && !["div", "pre"].includes(tag) && "auto";
  return el(tag, { class: style, dir }, children.map((child) => built(child, isNested || tag !== "div")));
}

function passage({ title, raw, formatted }) {
  const isBlank = !raw.trim();
  return el(
    "section",
    { class: "passage", "aria-label": title },
    el("h2", {}, title),
    el(
      "div",
      { class: "text", tabindex: 0 },
      isBlank && el("p", { class: "soft" }, "This text is empty."),
      !isBlank && formatted && el("div", { class: "formatted" }, formatted.map((node) => built(node))),
      el("pre", { class: "raw" }, raw),
    ),
  );
}

export function card({ given, outputs }) {
  const length = (texts) => texts.reduce((sum, text) => sum + text.raw.length, 0);
  const shape = outputs.length > 1 ? "pair" : length(given) > 2 * length(outputs) ? "long-input" : "";
  return el(
    "div",
    { class: `card ${shape}` },
    given.length > 0 && el("div", { class: "given" }, given.map(passage)),
    el("div", { class: "outputs" }, outputs.map(passage)),
  );
}

const tag = (verdict, none) => el("b", { class: `tag ${VERDICTS[verdict] ? verdict : ""}` }, named(verdict, none));

export function opinions(said) {
  const row = ({ who, verdict, note }) =>
    el("li", {}, el("bdi", {}, who), tag(verdict, "Cannot tell"), el("bdi", { class: "soft" }, note));
  return el("section", { class: "opinions" }, el("h2", {}, "They disagree. Your answer settles it."), el("ul", {}, said.map(row)));
}

export function meter({ labels, strength, more_labels }) {
  const count = el("b", {}, plural(labels, "label"));
  if (strength === null) return el("div", { class: "meter" }, count);
  return el(
    "div",
    { class: "meter" },
    count,
    el("label", {}, "Evidence", el("progress", { value: strength, max: 1 })),
    more_labels && el("span", { class: "soft" }, `About ${more_labels} more. The meter moves every five answers.`),
  );
}

export function ruling({ decision, summary, reasons, unproven }) {
  return [
    el("h1", { class: decision }, summary),
    list(reasons),
    unproven.length > 0 && [el("h2", {}, "Still unproven"), list(unproven)],
  ];
}

export const problem = ({ cause, remedy }, lead = "") =>
  el("p", { class: "problem" }, el("b", {}, lead + cause), " ", remedy);

export function field(label, attributes) {
  return el("label", { class: "field" }, label, el("input", { dir: "auto", autocomplete: "off", ...attributes }));
}

export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)));
  };
  return el("form", { onsubmit }, children);
}

export function approval(one, name, approve) {
  const { candidate, against, is_revision, flips } = one;
  if (one.problem) return el("article", {}, el("h1", {}, `${candidate} cannot be shown`), problem(one.problem));
  const line = (text) => el({ "+": "ins", "-": "del" }[text[0]] ?? "span", {}, text);
  const flip = ({ card: its, old, new: now, label }) =>
    el(
      "details",
      {},
      el(
        "summary",
        {},
        el("span", {}, tag(old, "No verdict"), " → ", tag(now, "No verdict")),
        [its.given[0], its.outputs[0]].map((text) => text && el("bdi", { class: "excerpt" }, text.raw.slice(0, 200))),
        el("span", { class: "soft" }, label === null ? "No label" : `Label: ${named(label)}`),
      ),
      card(its),
    );
  const words = { required: true, maxlength: 4000 };
  return el(
    "article",
    {},
    el("h1", {}, against ? `Should ${candidate} replace ${against}?` : `Should ${candidate} be the first criterion?`),
    list(one.reasons),
    Object.entries(one.diff).map(([part, lines]) => [
      el("h2", {}, `Change to the ${part}`),
      el("pre", { class: "diff" }, lines.map(line)),
    ]),
    el("h2", {}, `The verdict changes on ${one.flipped} of ${plural(one.cases, "open case")}`),
    flips.map(flip),
    flips.length < one.flipped && el("p", { class: "soft" }, `${flips.length} of them are shown.`),
    form(
      (fields) => approve({ candidate, against, ...fields }),
      field("Who approves it", { name: "by", value: name, required: true, maxlength: 80 }),
      field(is_revision ? "The outside goal that it serves" : "Why", { name: "why", ...words }),
      is_revision && field("What it gives up", { name: "gives_up", ...words }),
      el("button", { class: "primary" }, `Approve ${candidate}`),
    ),
  );
}
