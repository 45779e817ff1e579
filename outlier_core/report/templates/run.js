// Everything here is a convenience: the page holds all of its facts without it.
const forecast = document.querySelector(".forecast");
if (forecast) {
  const [outliers, entries] = [forecast.dataset.outliers, forecast.dataset.entries].map((it) => JSON.parse(it));
  const sliders = [...document.querySelectorAll(".slider")];
  // `outliers` has one level of nesting for each slider.
  const countAt = (stops) => stops.reduce((counts, stop) => counts[stop], outliers);
  const show = () => {
    const chosen = sliders.map((slider) => slider.querySelector("input").valueAsNumber);
    const count = countAt(chosen);
    const words = `${count.toLocaleString("en")} outlier${count === 1 ? "" : "s"}`;
    sliders.forEach((slider, which) => {
      const stops = [...slider.querySelectorAll("tbody tr")];
      const at = chosen[which];
      stops.forEach((stop, i) => {
        stop.className = i === at ? "chosen" : i > at ? "beyond" : "";
        stop.querySelector("td b").textContent = countAt(chosen.with(which, i)).toLocaleString("en");
      });
      slider.querySelector("output").value = slider.querySelector("input").ariaValueText = stops[at].dataset.says + words;
      entries[slider.dataset.place] = stops[at].dataset.entry;
    });
    forecast.querySelector("output b").textContent = words;
    forecast.querySelector("code").textContent = `detectors: [${entries.join(", ")}]`;
  };
  sliders.forEach((slider) => slider.addEventListener("input", show));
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
