// Sends what the person does, and draws the screen that comes back. The server keeps the state.

import * as parts from "./parts.js";

const { el, button } = parts;
const TABS = {
  label: ["Label", "l", "No case is left for this purpose.", "Other people may be holding the last ones. To label more, add outputs on new tasks with “gaugeblock add FILE”."],
  second: ["Second opinions", "o", "No case waits for your second opinion.", "Cases that other people have labelled appear here, without their answers."],
  disputes: ["Disagreements", "d", "No disagreement is left to settle.", "Cases appear here when two people label them differently."],
  approvals: ["Approvals", "v", "Nothing waits for approval.", ""],
};
const NEEDS = {
  gate: ["the test", "g", "Cases that settle the challenge."],
  dev: ["development", "e", "Cases that teach the next search the most. It reads your notes."],
  rates: ["corrected rates", "m", "A random sample, to correct a judge’s pass rate."],
  final: ["the final audit", "i", "A random sample, sealed until an audit opens it."],
};
const CHOICES = {
  pass_fail: [["pass", "p"], ["fail", "f"]],
  pairwise: [["a", "a"], ["tie", "t"], ["b", "b"]],
};
const UNREACHABLE = {
  cause: "The command does not answer.",
  remedy: "If it has ended, run “gaugeblock label” again; the labels before this one are stored.",
};

const $ = (selector) => document.querySelector(selector);
const fill = (selector, ...children) => $(selector).replaceChildren(...el("div", {}, children).childNodes);
let screen = {};
let isBusy = false;
let unsaved = null;

// Unlike a cookie, session storage belongs to this port alone.
function takeToken() {
  if (location.hash) sessionStorage.token = location.hash.slice(1);
  history.replaceState(null, "", "/");
}

async function post(request) {
  try {
    const headers = { Authorization: `Bearer ${sessionStorage.token}` };
    // Under no-referrer, some browsers would send a null Origin.
    const response = await fetch("act", { method: "POST", headers, body: JSON.stringify(request), referrerPolicy: "origin" });
    if (response.headers.has("Token")) sessionStorage.token = response.headers.get("Token");
    return [response.ok, await response.json()];
  } catch {
    return [false, UNREACHABLE];
  }
}

async function send(action, done = "") {
  // A key pressed before the next case is on screen must not label it.
  if (isBusy) return;
  isBusy = true;
  $("main").ariaBusy = true;
  const slow = setTimeout(() => fill("#status", "Working… The terminal shows any progress."), 500);
  const request = { name: sessionStorage.name ?? "", turn: screen.turn, ...action };
  const [ok, reply] = await post(request);
  clearTimeout(slow);
  fill("#status", ok && done);
  if (ok) {
    unsaved = null;
    draw(reply);
  } else {
    if (["give", "undo", "approve"].includes(action.do)) unsaved = action;
    const drop = () => send({ do: "look" }, "That was not saved.");
    complain(reply, unsaved ? "Not saved. " : "", () => send(action, done), unsaved && button("Discard it", null, drop));
  }
  isBusy = false;
  $("main").ariaBusy = false;
}

// While a save has failed, only saving or discarding it leads away from the case.
const leave = (action, done) => unsaved || send(action, done);
const look = (where) => leave({ do: "look", ...where });
const finish = () => leave({ do: "finish" });

function complain(problem, lead, retry, other) {
  fill("#problem", parts.problem(problem, lead), button("Try again", "y", retry), other);
}

function draw(next) {
  screen = next;
  for (const region of ["header", "#problem", "#controls"]) fill(region);
  if (screen.finished) fill("main", el("article", {}, el("h1", {}, "Finished."), el("p", {}, "Every label is stored, and the report is in the terminal. You can close this tab.")));
  else if ("suggested" in screen) fill("main", greeting());
  else {
    fill("header", header());
    fill("main", body());
    if (screen.tab !== "approvals") fill("#controls", controls());
    if (screen.problem) complain(screen.problem, "", () => look({}));
  }
  $("main").scrollTop = document.documentElement.scrollTop = 0;
  const first = $("[data-focus]") ?? $("main");
  first.focus({ preventScroll: true });
  first.select?.();
}

function greeting() {
  const begin = ({ name }) => {
    sessionStorage.name = name.trim();
    look({});
  };
  return el(
    "article",
    { class: "narrow" },
    el("h1", {}, "Who is labelling?"),
    el("p", { class: "soft" }, "Each label is stored at once, with your name."),
    parts.form(
      begin,
      parts.field("Your name", { name: "name", value: screen.suggested, required: true, maxlength: 80, "data-focus": true }),
      el("button", { class: "primary" }, "Start", el("kbd", { "aria-hidden": "true" }, "Enter")),
    ),
  );
}

function toggle(text, key, style) {
  const flip = ({ currentTarget }) => (currentTarget.ariaPressed = document.body.classList.toggle(style));
  return button(text, key, flip, { "aria-pressed": `${document.body.classList.contains(style)}` });
}

function header() {
  const tab = ([id, [title, key]]) => {
    const count = screen.waiting[id];
    const badge = count && el("span", { class: "count" }, count < 100 ? `${count}` : "99+");
    return button([title, badge], key, () => look({ tab: id }), { "aria-current": id === screen.tab && "page" });
  };
  const rename = () => unsaved || draw({ suggested: sessionStorage.name });
  const option = (need) => el("option", { value: need, selected: need === screen.need }, NEEDS[need][0]);
  const onchange = ({ target }) => look({ need: target.value });
  return [
    el(
      "div",
      { class: "bar" },
      el("nav", {}, Object.entries(TABS).map(tab)),
      button(el("bdi", {}, sessionStorage.name), null, rename, { title: "Label under another name" }),
      toggle("Keys off", null, "keyless"),
      toggle("Raw text", "r", "as-written"),
      button("Finish", "Q", finish),
    ),
    screen.tab === "label" &&
      el(
        "div",
        { class: "bar" },
        el("label", {}, "Labels for ", el("select", { onchange }, screen.needs.map(option))),
        screen.meter && parts.meter(screen.meter),
      ),
  ];
}

function body() {
  if (screen.card) {
    return [
      el("h1", { class: "unseen" }, TABS[screen.tab][0]),
      screen.was_skipped && el("p", { class: "notice" }, "You skipped this one. If it has no clear answer, say that you cannot tell."),
      screen.opinions.length > 0 && parts.opinions(screen.opinions),
      parts.card(screen.card),
    ];
  }
  if (screen.problem) return el("article", {}, el("h1", {}, "The next case could not be fetched."), el("p", {}, "Every label so far is stored."));
  const approve = (fields) => send({ do: "approve", ...fields }, "Approved.");
  const approved = screen.note && el("article", {}, el("p", { class: "notice" }, screen.note));
  if (screen.approvals.length) return [approved, screen.approvals.map((one) => parts.approval(one, sessionStorage.name, approve))];
  const [, , title, advice] = TABS[screen.tab];
  const lead = screen.ruling ? parts.ruling(screen.ruling) : [el("h1", {}, screen.note || title), el("p", { class: "soft" }, advice)];
  return el("article", {}, lead, el("h2", {}, "Next"), el("div", { class: "ways" }, ways()));
}

function ways() {
  const way = (text, key, why, go) => el("div", {}, button(text, key, go), el("span", { class: "soft" }, why));
  const isOpen = (need) => screen.tab !== "label" || need !== screen.need;
  return [
    screen.tab !== "approvals" && screen.waiting.approvals && way("Review the approvals", "v", "", () => look({ tab: "approvals" })),
    way("Finish", "Q", "Ends the command, for everyone at this page.", finish),
    screen.needs.filter(isOpen).map((need) => {
      const [name, key, why] = NEEDS[need];
      return way(`Label for ${name}`, key, why, () => look({ tab: "label", need }));
    }),
  ];
}

function controls() {
  const undo = button("Undo", "u", () => leave({ do: "undo" }, "Undone."), { disabled: !screen.can_undo });
  if (!screen.card) return screen.can_undo && undo;
  const give = (verdict) => send({ do: "give", verdict, note: $("#note").value }, `Saved: ${parts.named(verdict, "cannot tell")}.`);
  const choice = ([verdict, key]) => button(parts.named(verdict), key, () => give(verdict), { class: `choice ${verdict}` });
  const onkeydown = (event) => event.key === "Enter" && !event.isComposing && $("main").focus();
  return [
    el("div", { class: "choices" }, (CHOICES[screen.kind] ?? wholeGrades()).map(choice), screen.scale && anyGrade(give)),
    screen.tab !== "disputes" && button("Cannot tell", "c", () => give(null)),
    button("Skip", "s", () => leave({ do: "skip" }, "Skipped. It will come back.")),
    undo,
    el(
      "div",
      { class: "note" },
      button("Note", "n", () => $("#note").focus()),
      el("input", { id: "note", "aria-label": "Note", dir: "auto", value: screen.note, maxlength: 4000, autocomplete: "off", placeholder: "Why? Saved with your answer.", onkeydown }),
    ),
  ];
}

// Those that have a digit key each, with 0 for ten.
function wholeGrades() {
  const [low, high] = screen.scale;
  const fits = screen.scale.every(Number.isInteger) && low >= 0 && high <= 10 && high - low < 10;
  return Array.from({ length: fits ? high - low + 1 : 0 }, (_, at) => [low + at, `${(low + at) % 10}`]);
}

function anyGrade(give) {
  const [min, max] = screen.scale;
  const range = { type: "number", step: "any", min, max, required: true, placeholder: `${min} to ${max}` };
  // A number has no use for letters, so they stay shortcuts here.
  const input = el("input", { name: "grade", "aria-label": "Grade", "data-focus": !wholeGrades().length, ...range });
  return parts.form(({ grade }) => give(+grade), button("Type one", "t", () => input.focus()), input);
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape") $("main").focus();
  const isLetter = /^Key/.test(event.code);
  const isTyping = event.target.matches(isLetter ? "input:not([type=number])" : "input");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey || $(".keyless")) return;
  // On a keyboard with no Latin letters, or with shifted digits, a key goes by its place.
  const key = /^[a-z0-9]$/i.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "");
  const shortcut = isLetter && event.shiftKey ? `Shift+${key.toUpperCase()}` : key.toLowerCase();
  const target = $(`[aria-keyshortcuts="${shortcut}"]`);
  if (target) event.preventDefault();
  target?.click();
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
addEventListener("hashchange", () => {
  takeToken();
  look({});
});
takeToken();
look({});
