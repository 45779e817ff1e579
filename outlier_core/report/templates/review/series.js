// The chart. The server reduces each view, so it is fetched anew after every zoom or pan.
class Series {
  static MOST_BESIDE = 7;

  constructor(section, { onPick, onSelect, onSubject }) {
    Object.assign(this, { section, onPick, onSelect, request: newestOnly(), span: null, marked: null });
    [this.plot, this.tools] = [section.querySelector(".plot"), section.querySelector("form").elements];
    this.boxes = [...section.querySelectorAll(".beside input")];
    this.loadSoon = debounced(() => this.load(), 120);
    if (matchMedia("(hover: none)").matches) this.tools.drag.value = "pan";
    wireTools(section, this);
    section.addEventListener("change", async ({ target }) => {
      if (["drag", "fit"].includes(target.name)) return this.draw();
      if (["column", "group"].includes(target.name)) onSubject();
      if (target.name === "column") await this.pickRelated();
      this.hasChosenBeside ||= this.boxes.includes(target);
      await this.load();
    });
  }

  get column() { return this.tools.column.value; }
  get group() { return this.tools.group?.value ?? ""; }

  // Positions are milliseconds on the data's own clock, or row numbers.
  static position(value) {
    if (!setup.isTimed) return Number(value);
    const [day, clock = "00:00"] = value.split(/[ T]/);
    const [hours, minutes = 0, seconds = 0] = clock.split(/[-+Z]/)[0].split(":").map(Number);
    return Date.parse(day) + ((hours * 60 + minutes) * 60 + seconds) * 1000;
  }

  static spelled(position) {
    if (!setup.isTimed) return String(position);
    const micros = Math.round(Math.min(Math.max(position, -9e12), 9e12) * 1000);
    const millis = Math.floor(micros / 1000);
    return new Date(millis).toISOString().slice(0, -1).replace("T", " ") + String(micros - millis * 1000).padStart(3, "0");
  }

  static exponents(scale) {
    const size = Math.max(...scale.map(Math.abs));
    return size > 1e-4 && size < 1e10 ? "none" : "e";
  }

  // `ends` are those of what to look at, which gets some of its surroundings.
  async show({ column = this.column, others = [], group = this.group, ends }) {
    if (setup.columns.includes(column)) this.tools.column.value = column;
    if (this.tools.group) this.tools.group.value = group;
    if (ends) {
      const [first, last] = ends.map(Series.position);
      const context = Math.max(last - first, 40 * (this.step ?? 0));
      this.span = [first - context, last + context];
    }
    await this.pickRelated(others);
    await this.load();
  }

  // Unless the reader has chosen: the `others` of an episode, or else the most closely related.
  async pickRelated(others = []) {
    if (this.hasChosenBeside || !this.boxes.length) return;
    const related = others.length ? others.slice(0, 4) : await ask("related", { column: this.column, group: this.group });
    this.boxes.forEach((box) => (box.checked = related.includes(box.value)));
  }

  showAll() { return this.move(null); }
  zoom(factor) { return this.move(zoomed(this.inView, factor)); }
  pan(across) { return this.move(panned(this.inView, across)); }
  get inView() { return this.span ?? this.view.span.map(Series.position); }

  move(span) {
    this.span = span;
    return this.load();
  }

  async load() {
    const beside = this.boxes.filter((box) => box.checked && box.value !== this.column).map((box) => box.value);
    if (beside.length > Series.MOST_BESIDE) say(`Only the first ${Series.MOST_BESIDE} columns beside it are shown.`);
    const [start, to] = this.span?.map(Series.spelled) ?? [];
    const columns = [this.column, ...beside.slice(0, Series.MOST_BESIDE)];
    this.section.ariaBusy = "true";
    this.view = await this.request("series", { body: { columns, group: this.group, start, to } });
    const [first, last] = this.view.span.map(Series.position);
    this.step ??= (last - first) / Math.max(this.view.rows - 1, 1) || 1;
    await this.draw();
    this.section.ariaBusy = "false";
  }

  mark(ends) {
    this.marked = ends;
    if (this.plot.layout) Plotly.relayout(this.plot, { shapes: this.shapes() });
  }

  shapes() {
    const [x0, x1] = this.marked ?? [];
    const look = { fillcolor: "#1c24300f", line: { color: MUTED, width: 1, dash: "dot" } };
    return this.marked ? [{ type: "rect", layer: "below", yref: "paper", x0, x1, y0: 0, y1: 1, ...look }] : [];
  }

  async draw() {
    if (!this.view) return;
    const { panels, rows, is_reduced: isReduced } = this.view;
    const heights = panels.map((_, at) => (at ? 74 : panels[1] ? 220 : 300));
    const [gap, isFirst] = [28, !this.plot.layout];
    const total = heights.reduce((sum, height) => sum + height + gap, -gap);
    const range = (this.span ?? zoomed(this.inView, 1.02)).map(Series.spelled);
    const layout = plotLayout({
      height: total + 96,
      dragmode: this.tools.drag.value,
      selectdirection: "h",
      selections: [],
      xaxis: { ...AXIS, type: setup.isTimed ? "date" : "linear", range, anchor: `y${panels[1] ? panels.length : ""}`, hoverformat: setup.isTimed ? "%Y-%m-%d %H:%M:%S" : ",d" },
      shapes: this.shapes(),
      annotations: [],
    });
    let top = total;
    const traces = panels.flatMap((panel, at) => {
      const [yaxis, scale] = [at ? `y${at + 1}` : "y", this.scale(panel)];
      layout[yaxis.replace("y", "yaxis")] = { ...AXIS, exponentformat: Series.exponents(scale), range: scale, fixedrange: true, nticks: at ? 3 : 7, domain: [(top - heights[at]) / total, top / total] };
      layout.annotations.push({ text: `<b>${literal(cut(panel.column))}</b>`, font: { color: TEXT }, xref: "paper", yref: "paper", x: 0, y: top / total, xanchor: "left", yanchor: "bottom", showarrow: false });
      top -= heights[at] + gap;
      return this.traces(panel, scale, rows <= 250).map((trace) => ({ ...trace, yaxis, unselected: { marker: { opacity: 1 } } }));
    });
    const named = new Set();
    traces.forEach((trace) => (trace.showlegend = !!trace.name && !named.has(trace.name) && !!named.add(trace.name)));
    this.plot.style.height = `${layout.height}px`;
    await Plotly.react(this.plot, traces, layout, PLOT_OPTIONS);
    if (isFirst) this.listen();
    this.section.querySelector("[role=status]").textContent =
      `${counted(rows, "row")} in view${isReduced ? ", as their highs and lows" : ""}.` +
      (panels.some((panel) => panel.is_band_partial) ? " The expected range is kept only near the worst findings." : "") +
      (setup.isTimed ? "" : " Rows count from 0.") +
      (traces.some((trace) => trace.meta?.isOffScale) ? " A triangle is off the scale, or no reading." : "");
  }

  // The values, and as much of the expected range as does not flatten them.
  scale({ extent, good_extent: good, band }) {
    let [low, high] = (this.tools.fit.checked ? good : extent) ?? [0, 1];
    const reach = high - low || Math.abs(high) / 10 || 1;
    const near = [...(band?.lower ?? []), ...(band?.upper ?? [])].filter((y) => y !== null && y >= low - reach && y <= high + reach);
    [low, high] = near.reduce(([least, most], y) => [Math.min(least, y), Math.max(most, y)], [low, high]);
    const margin = (high - low || reach) * 0.08;
    return [low - margin, high + margin];
  }

  traces({ line, filled, band, marks }, scale, isClose) {
    const hovertemplate = "%{x}<br><b>%{y:,.9~g}</b><extra></extra>";
    const [low, high] = zoomed(scale, 0.94);
    const edges = (mark, marker) => {
      const symbol = mark.y.map((y) => (y === null || y < low ? "triangle-down" : y > high ? "triangle-up" : marker.symbol));
      return {
        y: mark.y.map((y) => Math.min(Math.max(y ?? low, low), high)),
        marker: { ...marker, symbol, ...(mark.x.length > 60 && mark.grade !== "event" && { size: 6, line: { width: 0 } }) },
        text: mark.y.map((y) => y?.toLocaleString("en", { maximumSignificantDigits: 9 }) ?? "no reading"),
        hovertemplate: `%{x}<br><b>%{text}</b>, ${mark.grade}<extra></extra>`,
        meta: { isOffScale: symbol.some((it) => it !== marker.symbol) },
      };
    };
    const values = (points, color) => ({ ...points, hovertemplate, mode: isClose || !setup.isTimed ? "lines+markers" : "lines", line: { color, width: setup.isTimed || this.view.is_reduced ? 1.2 : 0 }, marker: { color, size: this.view.is_reduced ? 1 : 4 } });
    return [
      ...(band ? [Series.band(band, zoomed(scale, 1.2))] : []),
      values(line, BLUE),
      ...(filled ? [{ ...values(filled, GREEN), name: "filled in" }] : []),
      ...markTraces(marks, edges),
    ];
  }

  // One polygon for each unbroken piece. A rule may have only one bound.
  static band({ detector, x, opens, lower, upper }, [low, high]) {
    const pieces = [[]];
    x.forEach((_, at) => {
      const isKnown = lower[at] !== null || upper[at] !== null;
      if (opens[at] || !isKnown) pieces.push([]);
      if (isKnown) pieces.at(-1).push(at);
    });
    const within = (y) => Math.min(Math.max(y, low), high);
    const corners = pieces
      .filter((piece) => piece.length)
      .flatMap((piece) => [...piece.map((at) => [x[at], within(upper[at] ?? high)]), ...piece.toReversed().map((at) => [x[at], within(lower[at] ?? low)]), [null, null]]);
    return { x: corners.map(([at]) => at), y: corners.map(([, y]) => y), name: `expected range (${literal(detector)})`, mode: "none", fill: "toself", fillcolor: "#0072b226", hoverinfo: "skip" };
  }

  listen() {
    this.plot.on("plotly_relayout", (change) => {
      if (!("xaxis.range[0]" in change || "xaxis.range[1]" in change)) return;
      this.span = this.plot.layout.xaxis.range.map(Series.position);
      this.loadSoon();
    });
    this.plot.on("plotly_doubleclick", () => this.showAll());
    this.plot.on("plotly_click", ({ points: [point] }) => {
      const finding = findingNear(this.plot, point);
      if (finding !== undefined) this.onPick(finding);
    });
    this.plot.on("plotly_selected", (selected) => {
      if (!selected?.range) return;
      this.onSelect(selected.range.x.map(Series.position).sort((a, b) => a - b));
      this.draw();
    });
  }
}
