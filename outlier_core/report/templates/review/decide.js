// The form that turns what is selected into lines of the reviews file.
class Decision {
  constructor(form, { subjectOf, onSpan, onChange }) {
    Object.assign(this, { fields: form.elements, subjectOf, onSpan, onChange, picked: null, added: [] });
    this.buttons = [...form.querySelectorAll(".verdicts button")];
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", ({ target }) => {
      if (["start", "to"].includes(target.name) && this.picked) this.picked = { ...this.picked, keys: [] };
      this.describe();
    });
    this.buttons.forEach((button) => button.addEventListener("click", () => this.mark(button.value)));
    this.describe();
  }

  // Without `picked`, the span is of the column and group in the chart.
  select({ start = this.fields.start.value, to = this.fields.to.value }, picked = null) {
    [this.fields.start.value, this.fields.to.value, this.picked] = [start, to, picked];
    this.describe();
  }

  get selection() {
    const { keys = [], group, columns } = this.picked ?? this.subjectOf();
    const { start, to, groups, columns: allColumns } = this.fields;
    return {
      start: start.value.trim(),
      to: to.value.trim(),
      keys: groups.checked && start.value ? [] : keys,
      group: groups.checked ? null : group,
      columns: allColumns.checked ? [] : columns,
    };
  }

  get scope() {
    const { start, to, keys, group, columns } = this.selection;
    if (!keys.length && !(start && to)) return "";
    const rows = keys.length > 1 ? `in ${keys.length} rows, by their keys` : keys.length ? "in one row, by its key" : start === to ? `at ${start}` : `from ${start} to ${to}`;
    const where = !setup.isGrouped || keys.length ? "" : group === null ? ", in all groups" : `, in the group ${group || "(blank)"}`;
    return `${columns.length > 4 ? `${columns.length} columns` : columns.join(", ") || "all columns"} ${rows}${where}`;
  }

  describe() {
    const { scope, selection } = this;
    this.buttons.forEach((button) => (button.disabled = !scope));
    document.getElementById("scope").textContent = scope && `This marks ${scope}. Good makes its findings events. Bad makes every value a fault.`;
    const isSpan = [selection.start, selection.to].every((end) => /^\d{4}-\d\d-\d\d/.test(end));
    const wall = (end) => end.replace(/(?<=:\d\d(\.\d+)?)(Z|[-+]\d\d:\d\d)$/, "");
    this.onSpan(isSpan ? [wall(selection.start), selection.to.length > 10 ? wall(selection.to) : `${selection.to} 23:59:59`] : null);
  }

  async mark(verdict) {
    const { scope, selection } = this;
    if (!scope) return say("Pick a finding or a span first.");
    if (this.isWriting) return;
    this.isWriting = true;
    const written = ask("reviews", { body: { ...selection, verdict, note: this.fields.note.value } });
    this.added.push(await written.finally(() => (this.isWriting = false)));
    this.fields.note.value = "";
    say(`Marked as ${verdict}: ${scope}.`, { undoable: true });
    await this.onChange();
  }

  // By default, the last mark made on this page.
  async undo(reviews = this.added.pop()) {
    if (!reviews) return say("Nothing has been marked on this page. Earlier reviews are listed below.");
    try {
      say(`Removed ${counted(await ask("undo", { body: reviews }), "line")} from the reviews.`);
    } finally {
      await this.onChange();
    }
  }
}
