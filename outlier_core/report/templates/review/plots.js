// What the series and the map share. The colours and marks are those of the report's figures.
const [TEXT, MUTED, GRID, BLUE, GREEN] = ["#1c2430", "#596475", "#e4e8ee", "#0072b2", "#009e73"];
const GRADES = {
  event: { symbol: "square", size: 8, color: "#fff", line: { color: "#cc79a7", width: 2 } },
  suspect: { symbol: "diamond", size: 8, color: "#e69f00", line: { color: TEXT, width: 0.7 } },
  fault: { symbol: "circle", size: 9, color: "#d55e00", line: { color: "#fff", width: 0.8 } },
};
const PLOT_OPTIONS = { displayModeBar: false, responsive: true, scrollZoom: true, doubleClick: false, showTips: false };
const AXIS = { gridcolor: GRID, zeroline: false, automargin: true, separatethousands: true, exponentformat: "none" };

// Plotly reads tags and entities in any text.
const literal = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const cut = (text) => (text.length > 50 ? `${text.slice(0, 49)}…` : text);

function plotLayout(own) {
  return {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: MUTED },
    margin: { l: 44, r: 12, t: 26, b: 28 },
    hovermode: "closest",
    hoverlabel: { bgcolor: "#fff", bordercolor: GRID, font: { color: TEXT } },
    showlegend: true,
    legend: { orientation: "h", x: 0, xref: "container", y: 0, yref: "container", yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    ...own,
  };
}

// Faults come last, so that they lie on top.
function markTraces(marks, traceOf) {
  return Object.entries(GRADES).flatMap(([grade, marker]) =>
    marks
      .filter((mark) => mark.grade === grade)
      .map((mark) => ({ mode: "markers", name: grade, x: mark.x, y: mark.y, customdata: mark.findings, marker, cliponaxis: false, ...traceOf(mark, marker) })),
  );
}

// Plotly reports the nearest point of any trace, which may be a plain one under a mark.
function findingNear(plot, { xaxis, yaxis, x, y, data }) {
  const distance = (trace, at) => Math.hypot(xaxis.d2p(trace.x[at]) - xaxis.d2p(x), yaxis.d2p(trace.y[at]) - yaxis.d2p(y));
  const marks = plot.data.filter((trace) => trace.customdata && trace.yaxis === data.yaxis);
  const near = marks.flatMap((trace) => trace.customdata.map((finding, at) => [distance(trace, at), finding]));
  return near.filter(([pixels]) => pixels <= 6).sort(([a], [b]) => a - b)[0]?.[1];
}

const zoomed = ([low, high], factor) => [-1, 1].map((side) => (low + high + side * factor * (high - low)) / 2);
const panned = ([low, high], share) => [low, high].map((end) => end + share * (high - low));

function wireTools(section, plot) {
  section.querySelector("form").addEventListener("submit", (event) => event.preventDefault());
  section.querySelector("[data-whole]").addEventListener("click", () => plot.showAll());
  for (const button of section.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => plot.zoom(Number(button.dataset.zoom)));
  }
}
