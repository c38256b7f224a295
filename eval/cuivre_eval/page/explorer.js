// List the documents that pass the filter, a screenful at a time.

const CONTEXT = 70, PASSAGE = 3000, BATCH = 20; // characters, characters, passages
const KIND_GROUPS = {
  all: data.kinds.map(([kind]) => kind),
  errors: ["type", "boundary", "missing", "spurious", "concept"],
  found: ["correct", "concept"],
  unfound: ["type", "boundary", "missing", "spurious"],
};
const form = $("#filter"), list = $("#documents"), detail = $("#detail");
const fold = (text) =>
  text.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("œ", "oe")
    .replaceAll("’", "'").replace(/\s+/g, " ");
const plural = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const remembered = (make, made = []) => (at) => (made[at] ??= make(at));

const lettersOf = (at) => {
  const text = data.documents[at][1];
  return /[\ud800-\udfff]/.test(text) ? Array.from(text) : text.split("");
};
const foldedText = remembered((at) => fold(data.documents[at][1]));
const casesOfRun = remembered((run) => data.runs[run].map((cases) => cases.map(unpackCase)));

// The filter of the table cell that was pressed: { kind, gold, run, spellings }, all optional.
let cell = {};

function refresh() {
  const filter = { kind: form.kind.value, ...cell };
  const kinds = KIND_GROUPS[filter.kind] ?? [filter.kind];
  const label = form.label.value, search = fold(form.search.value).trim();
  const narrowed = filter.kind !== "all" || label !== "";
  const passes = (own) =>
    kinds.includes(own.kind) &&
    (!label || own.gold?.label === +label || own.run?.label === +label) &&
    (filter.gold === undefined || own.gold?.label === filter.gold) &&
    (filter.run === undefined || own.run?.label === filter.run);

  const views = [];
  casesOfRun(chosenRun()).forEach((cases, at) => {
    let hits = cases.filter(passes);
    if (narrowed && !hits.length) return;
    if (filter.spellings) {
      const letters = lettersOf(at), side = "gold" in filter ? "gold" : "run";
      hits = hits.filter((own) => filter.spellings.includes(wordsOf(letters, own[side])));
    }
    let whole = !narrowed;
    if (search && !fold(data.documents[at][0]).includes(search)) {
      const inText = foldedText(at).includes(search), letters = inText ? lettersOf(at) : null;
      const holds = (mention) =>
        mention && (mention.concepts.toLowerCase().includes(search) ||
          (inText && fold(wordsOf(letters, mention)).includes(search)));
      hits = hits.filter((own) => holds(own.gold) || holds(own.run));
      whole &&= inText && !hits.length;
    }
    if (whole || hits.length) views.push({ at, cases, hits, whole, search });
  });

  const found = views.reduce((sum, view) => sum + view.hits.length, 0);
  const named = (side) => (side in cell ? `${side} ${data.labels[cell[side]]}` : "");
  const about = [named("gold"), named("run"), cell.spellings?.[0]].filter(Boolean).join(", ");
  $("#status").textContent =
    `${plural(found, "case")} in ${plural(views.length, "document")}${about && `: ${about}`}.`;
  form.querySelector("[type=reset]").hidden = !narrowed && !search;
  list.replaceChildren();
  $("#explorer").scrollTop = 0;
  fill(list, articles(views, list));
}

// Take some `steps`, and leave a button that takes more when it is pressed or scrolled to.
function fill(parent, steps) {
  for (let taken = 0; taken < BATCH; taken++) if (steps.next().done) return;
  const more = element("button", "more", "Show more");
  const watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && more.click());
  more.addEventListener("click", () => {
    watcher.disconnect();
    more.remove();
    fill(parent, steps);
  });
  parent.append(more);
  watcher.observe(more);
}

function* articles(views, parent) {
  for (const view of views) {
    const article = parent.appendChild(element("article", ""));
    yield* passages(view, article);
  }
}

function* passages(view, article) {
  const { at, cases, whole, search } = view;
  const letters = lettersOf(at), hits = new Set(view.hits);
  const decorate = (bar, own) => {
    bar.classList.toggle("faint", hits.size > 0 && !hits.has(own));
    if (bar.dataset.tag && own.kind !== "correct") bar.tabIndex = 0;
    bar.own = own;
    bar.onmouseenter = bar.onfocus = () => explain(bar, letters, article);
    bar.onmouseleave = bar.onblur = () => explain(null, letters, article);
  };
  const write = (words) => marked(words, whole ? search : "");
  const ranges = whole ? [[0, letters.length]] : excerpts(letters, view.hits);
  article.append(heading(view, article, ranges[0][0] > 0 || ranges[0][1] < letters.length - 2));
  for (const [from, to] of ranges) {
    for (let start = from, end; start < to; start = end) {
      end = start + PASSAGE < to ? widen(letters, start + PASSAGE, 1, to) : to;
      // An article that has been opened in full has taken this one's place.
      if (!article.isConnected) return;
      article.append(draw(letters, cases, [start, end], decorate, write));
      yield;
    }
  }
}

function heading(view, article, partial) {
  const made = element("h3", "", element("span", "name", data.documents[view.at][0]));
  for (const [kind] of data.kinds) {
    const number = view.cases.filter((own) => own.kind === kind).length;
    if (!number) continue;
    made.appendChild(element("span", `chip ${kind}`, `${number}`)).title = kind;
  }
  if (partial) {
    made.appendChild(element("button", "link", "Whole text")).addEventListener("click", () => {
      const opened = element("article", "");
      article.replaceWith(opened);
      fill(opened, passages({ ...view, whole: true }, opened));
    });
  }
  return made;
}

// The stretches around some cases, joined where they meet.
function excerpts(letters, cases) {
  const ranges = [];
  for (const { gold, run } of cases) {
    const start = Math.min((gold ?? run).start, (run ?? gold).start);
    const end = Math.max((gold ?? run).end, (run ?? gold).end);
    const from = widen(letters, start, -1, 0), to = widen(letters, end, 1, letters.length);
    const last = ranges.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else ranges.push([from, to]);
  }
  return ranges;
}

// Move an edge outwards to the end of its line or, past the context, of a word.
function widen(letters, edge, step, limit) {
  for (let moved = 0; edge !== limit && moved < 2 * CONTEXT; moved++, edge += step) {
    const next = letters[step < 0 ? edge - 1 : edge];
    if (next === "\n" || (moved >= CONTEXT && next === " ")) break;
  }
  return edge;
}

function marked(words, search) {
  const made = document.createDocumentFragment();
  const terms = search ? search.split(" ") : [];
  for (const word of terms.length ? words.split(/(\s+)/) : [words]) {
    made.append(terms.some((term) => fold(word).includes(term)) ? element("mark", "", word) : word);
  }
  return made;
}

function explain(bar, letters, article) {
  for (const other of article.querySelectorAll(".cuivre-bar")) {
    other.classList.toggle("lit", other.own === bar?.own);
  }
  detail.hidden = !bar;
  if (!bar) return;
  const { own } = bar;
  const line = (side, mention = own[side]) =>
    mention && `${side}: ${data.labels[mention.label]} “${wordsOf(letters, mention)}” ` +
      `${mention.start}–${mention.end} ${mention.concepts}`;
  const meaning = data.kinds.find(([kind]) => kind === own.kind).join(": ");
  detail.textContent = [meaning, line("gold"), line("run")].filter(Boolean).join("\n");
  detail.style.left = 0;
  const box = bar.parentNode.getBoundingClientRect(), size = detail.getBoundingClientRect();
  const fitsBelow = box.bottom + size.height + 12 < innerHeight;
  detail.style.left = `${Math.max(8, Math.min(box.left, innerWidth - size.width - 24))}px`;
  detail.style.top = `${fitsBelow ? box.bottom + 6 : box.top - size.height - 6}px`;
}

function press(button) {
  for (const other of $$("[aria-pressed]")) other.removeAttribute("aria-pressed");
  button?.setAttribute("aria-pressed", true);
  cell = button ? JSON.parse(button.dataset.filter) : {};
}

function choose(button) {
  press(button);
  form.search.value = form.label.value = "";
  form.kind.value = { unfound: "errors", found: "all" }[cell.kind] ?? cell.kind ?? "all";
  refresh();
}

$("main").addEventListener("click", ({ target }) => {
  if (!target.dataset.filter) return;
  choose(target);
  if (form.getBoundingClientRect().top > innerHeight) $("#explorer").scrollIntoView();
});
$("#runs").addEventListener("change", refresh);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => choose(null));
form.addEventListener("input", ({ target }) => {
  if (target.name !== "search") press(null);
  refresh();
});
refresh();
