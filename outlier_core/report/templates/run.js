// Everything here is a convenience: the page holds all of its facts without it.
for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input");
  const stops = [...slider.querySelectorAll("tbody tr")];
  const show = () => {
    const at = input.valueAsNumber;
    stops.forEach((stop, i) => (stop.className = i === at ? "chosen" : i > at ? "beyond" : ""));
    slider.querySelector("output").value = input.ariaValueText = stops[at].dataset.says;
    slider.querySelector(".paste code").textContent = stops[at].dataset.line;
  };
  input.addEventListener("input", show);
  show();
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const code = button.previousElementSibling;
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected"; // a page served over plain http has no clipboard
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

const table = document.querySelector("table.findings");
if (table) {
  const rows = [...table.tBodies[0].rows];
  const fold = (text) => text.toLowerCase().replaceAll("−", "-").replaceAll(",", "");
  const texts = rows.map((row) => fold([...row.cells].map((cell) => cell.textContent).join(" ")));
  const input = document.getElementById("filter");
  const filter = () => {
    const words = fold(input.value).split(/\s+/);
    rows.forEach((row, i) => (row.hidden = !words.every((word) => texts[i].includes(word))));
    const shown = rows.filter((row) => !row.hidden).length;
    input.nextElementSibling.value = `${shown} of ${rows.length} listed`;
  };
  input.addEventListener("input", filter);
  filter();

  const headings = [...table.tHead.rows[0].cells];
  const byText = new Intl.Collator("en", { numeric: true }).compare;
  const size = (cell) => Number(cell.dataset.sort.replace("inf", "Infinity"));
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const compare = heading.classList.contains("n")
        ? (a, b) => isNaN(size(a)) - isNaN(size(b)) || sign * (size(a) - size(b)) || 0
        : (a, b) => sign * byText(a.textContent, b.textContent);
      table.tBodies[0].append(...[...rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
    }),
  );
}
