// Filters and sorts all the findings that the page holds. Its table shows some at a time.
(async () => {
  const section = document.getElementById("findings");
  const [form, status, table, more] = ["form", "[role=status]", "table", ":scope > button"].map((it) => section.querySelector(it));
  const bytes = Uint8Array.from(atob(table.dataset.packed), (character) => character.charCodeAt(0));
  const columns = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  const rows = columns[0].map((_, at) => columns.map((cells) => cells[at]));
  const headings = [...table.tHead.rows[0].cells];
  const names = headings.map((heading) => heading.textContent);
  const total = Number(table.dataset.total);
  const byText = new Intl.Collator("en", { numeric: true }).compare;
  const fold = (text) => text.toLowerCase().replaceAll("−", "-").replaceAll(",", "");
  const whole = (count) => count.toLocaleString("en");
  const STEP = 200;
  let limit = STEP;

  for (const select of form.querySelectorAll("select")) {
    const cells = new Set(columns[names.indexOf(select.name)].filter(Boolean));
    [...cells].sort(byText).forEach((cell) => select.add(new Option(cell, cell)));
  }

  function matching() {
    let found = rows;
    for (const field of form.elements) {
      const at = names.indexOf(field.name);
      const wanted = field.tagName === "SELECT" ? field.value : field.value.trim();
      if (!wanted) continue;
      const words = fold(wanted).split(/\s+/);
      found = found.filter((row) => {
        if (at >= 0) return field.name === "Time" ? row[at].startsWith(wanted) : row[at] === wanted;
        row.text ??= fold(row.slice(0, names.length).join(" "));
        return words.every((word) => row.text.includes(word));
      });
    }
    return found;
  }

  function line(row) {
    const tr = document.createElement("tr");
    headings.forEach((heading, at) => {
      const cell = Object.assign(tr.insertCell(), { textContent: row[at], className: heading.className });
      if (heading.className) cell.dataset.label = names[at].toLowerCase();
    });
    const [isNew, href] = row.slice(-2);
    const part = (tag, fields) => Object.assign(document.createElement(tag), fields);
    if (isNew) tr.lastChild.prepend(part("span", { className: "tag new", textContent: "new" }), " ");
    if (href) tr.lastChild.append(" ", part("a", { href, rel: "noreferrer", textContent: "Open map" }));
    return tr;
  }

  function show() {
    const found = matching();
    table.tBodies[0].replaceChildren(...found.slice(0, limit).map(line));
    more.hidden = found.length <= limit;
    const shown = more.hidden ? "" : `; the first ${whole(limit)} are shown`;
    status.textContent =
      total > rows.length
        ? `${whole(found.length)} of the ${whole(rows.length)} on this page match${shown}. The other ${whole(total - rows.length)} were not searched: findings.csv and “outliers review” have them all.`
        : `${whole(found.length)} of ${whole(total)} match${shown}.`;
  }

  const size = (cell) => parseFloat(fold(cell).replace("inf", "Infinity"));
  headings.forEach((heading, at) =>
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const compare = heading.className
        ? (a, b) => isNaN(size(a)) - isNaN(size(b)) || sign * (size(a) - size(b)) || 0
        : (a, b) => sign * byText(a, b);
      rows.sort((a, b) => compare(a[at], b[at]));
      show();
    }),
  );
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    limit = STEP;
    show();
  });
  more.addEventListener("click", () => {
    limit += STEP;
    show();
  });
  show();
})();
