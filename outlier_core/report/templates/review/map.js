// Points at true aspect, with no base map: nothing is fetched from elsewhere.
class PointMap {
  constructor(section, { onPick, groupOf }) {
    Object.assign(this, { section, onPick, groupOf, request: newestOnly(), box: null, marked: null });
    [this.plot, this.pair] = [section.querySelector(".plot"), section.querySelector("select")];
    this.status = section.querySelector("[role=status]");
    this.loadSoon = debounced(() => this.load(), 120);
    wireTools(section, this);
    this.pair?.addEventListener("change", () => this.showAll());
    section.querySelector("[data-good]").addEventListener("click", () => this.move(null, true));
  }

  get inView() { return [this.plot.layout.xaxis.range, this.plot.layout.yaxis.range]; }
  showAll() { return this.move(null); }
  zoom(factor) { return this.move(this.inView.flatMap((range) => zoomed(range, factor))); }
  pan(across, up = 0) { return this.move(this.inView.flatMap((range, axis) => panned(range, axis ? up : across))); }

  move(box, fitGood = false) {
    this.box = box;
    return this.load(fitGood);
  }

  // Rings the place, and moves to it if it is out of view.
  show(column, place) {
    const pair = setup.points.findIndex((columns) => columns.includes(column));
    if (this.pair && pair >= 0) this.pair.selectedIndex = pair;
    this.marked = place;
    const isOut = place && this.plot.layout && this.inView.some(([low, high], axis) => place[axis] < low || place[axis] > high);
    return this.move(isOut ? this.inView.flatMap(([low, high], axis) => [-1, 1].map((side) => place[axis] + (side * (high - low)) / 2)) : this.box);
  }

  async load(fitGood = false) {
    const [lon, lat] = setup.points[this.pair?.selectedIndex ?? 0];
    this.section.ariaBusy = "true";
    const { box, rows, points, marks } = await this.request("map", { body: { lon, lat, group: this.groupOf(), box: this.box, fit_good: fitGood } });
    const hovertemplate = "%{x:.6~f}, %{y:.6~f}<extra></extra>";
    const traces = [
      { mode: "markers", name: "point", x: points.lon, y: points.lat, text: points.at, marker: { color: "#4d9cc9", size: 5 }, hovertemplate: `%{text}<br>${hovertemplate}` },
      ...markTraces(marks, () => ({ hovertemplate })),
      ...(this.marked ? [{ mode: "markers", x: [this.marked[0]], y: [this.marked[1]], marker: { symbol: "circle-open", size: 20, color: TEXT, line: { width: 2 } }, hoverinfo: "skip", showlegend: false }] : []),
    ];
    const latitude = Math.min(Math.abs(box[2] + box[3]) / 2, 85);
    const isFirst = !this.plot.layout;
    const layout = plotLayout({
      height: 420,
      dragmode: "pan",
      xaxis: { ...AXIS, range: box.slice(0, 2), ticksuffix: "°" },
      yaxis: { ...AXIS, range: box.slice(2), ticksuffix: "°", scaleanchor: "x", scaleratio: 1 / Math.cos((latitude * Math.PI) / 180) },
    });
    this.plot.style.height = `${layout.height}px`;
    await Plotly.react(this.plot, traces, layout, PLOT_OPTIONS);
    if (isFirst) this.listen();
    // True aspect has widened the box, and there may be points in what it gained.
    if (!this.box) return this.move(this.inView.flat());
    this.status.textContent = `${counted(rows, "point")} in view${rows > points.lon.length ? ", thinned where they crowd" : ""}. Drag to pan, scroll to zoom, and click a point for its row.`;
    this.section.ariaBusy = "false";
  }

  listen() {
    this.plot.on("plotly_relayout", () => {
      this.box = this.inView.flat();
      this.loadSoon();
    });
    this.plot.on("plotly_click", ({ points: [point] }) => {
      const finding = findingNear(this.plot, point);
      if (finding !== undefined) return this.onPick(finding);
      this.status.textContent = `${point.x.toFixed(6)}, ${point.y.toFixed(6)} is not flagged: ${point.text}. Rows count from 0.`;
    });
  }
}
