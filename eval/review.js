const PAGE = 200; // rows added to the list at a time
const byId = (id) => document.getElementById(id);
const entities = [...document.querySelectorAll("mark")]
  .map((mark) => ({ mark, score: Number(mark.dataset.score), nearMiss: "nearMiss" in mark.dataset }))
  // What the model returned comes first, the least sure on top; then its near misses, the nearest on top.
  .sort((a, b) => a.nearMiss - b.nearMiss || (a.nearMiss ? b.score - a.score : a.score - b.score));
const rows = [];
let current = -1;

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function listMore() {
  for (const { mark, score, nearMiss } of entities.slice(rows.length, rows.length + PAGE)) {
    const row = element("button", "");
    const index = rows.push(row) - 1;
    row.style.cssText = mark.style.cssText;
    row.tabIndex = index ? -1 : 0;
    row.append(element("bdi", mark.textContent), element("span", mark.dataset.type + (nearMiss ? "?" : "")));
    row.append(element("small", score.toFixed(2)));
    row.onclick = () => show(index);
    byId("list").appendChild(element("li", "")).append(row);
  }
  byId("more").hidden = rows.length === entities.length;
  applyThreshold();
}

function show(index) {
  if (!entities[index]) return;
  if (index >= rows.length) listMore();
  const last = Math.max(current, 0);
  entities[last].mark.classList.remove("current");
  rows[last].removeAttribute("aria-current");
  rows[last].tabIndex = -1;
  current = index;
  entities[index].mark.classList.add("current");
  entities[index].mark.scrollIntoView({ block: "center" });
  rows[index].setAttribute("aria-current", "true");
  rows[index].tabIndex = 0;
  rows[index].focus();
}

function applyThreshold() {
  const threshold = byId("threshold").valueAsNumber;
  let kept = 0;
  let right = 0;
  entities.forEach(({ mark, score }, index) => {
    for (const view of [mark, rows[index]]) view?.classList.toggle("below", score < threshold);
    if (score >= threshold) {
      kept += 1;
      right += score;
    }
  });
  byId("level").textContent = threshold.toFixed(2);
  byId("kept").textContent = `${kept.toLocaleString("en")} of ${entities.length.toLocaleString("en")}`;
  byId("precision").textContent = kept ? `${((100 * right) / kept).toFixed(1)}%` : "n/a";
}

for (const { mark, score } of entities) mark.title = `score ${score.toFixed(3)}, uncertainty ${mark.dataset.uncertainty}`;
byId("threshold").oninput = applyThreshold;
byId("more").onclick = listMore;
document.onkeydown = (event) => {
  const arrows = byId("list").contains(event.target) ? { ArrowDown: 1, ArrowUp: -1 } : {};
  const step = { j: 1, k: -1, ...arrows }[event.key];
  if (step && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    show(current + step);
  }
};
listMore();
