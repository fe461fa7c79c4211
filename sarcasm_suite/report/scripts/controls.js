// The search box, the drop-downs and the chips. They are always set from the filters' state, so the two can't disagree.
class Controls {
  // `change` takes a part of the filters' state.
  constructor(change) {
    this.change = change;
    for (const name of ["search", "show", "order", "low", "high"]) {
      $(`#${name}`).addEventListener("input", ({ target }) => change({ [name]: target.value }));
    }
    $("#search").addEventListener("keydown", ({ key, target }) => {
      if (key !== "Escape") return;
      change({ search: "" });
      target.blur();
    });
    $("#more-filters").addEventListener("click", ({ target }) => {
      $("#filters").hidden = !$("#filters").hidden;
      target.ariaExpanded = !$("#filters").hidden;
    });
  }

  draw(table, filters) {
    this.filters = filters;
    const options = (choices) => [...choices].map(([key, { label }]) => [key, label]);
    fillSelect($("#show"), options(filters.kinds));
    fillSelect($("#order"), options(filters.orders));
    $("#show").hidden = filters.kinds.size < 2;
    $("#order").hidden = filters.orders.size < 2;
    const tasks = table.tasks.filter((task) => task !== "sarcasm" || !filters.kinds.has("sincere"));
    $("#labels").replaceChildren(...tasks.map((task) => this.#labelSelect(task, table.classes(task))));
    $("#chance").hidden = !filters.boundedTask;
    $("#chance span").textContent = filters.boundedTask ?? "";
    $("#more-filters").hidden = !tasks.length && !filters.boundedTask;
  }

  show(matchingCount) {
    const { state, table } = this.filters;
    for (const name of ["search", "show", "order", "low", "high"]) {
      if ($(`#${name}`).value !== state[name]) $(`#${name}`).value = state[name];
    }
    for (const select of $("#labels").children) select.value = state.labels[select.name] ?? "";
    const total = counted(table.rows.length, "row");
    $("#count").textContent = matchingCount === table.rows.length ? total : `${thousands(matchingCount)} of ${total}`;
    $("#chips").replaceChildren(...this.#chips());
  }

  #labelSelect(task, classes) {
    const select = element("select", { name: task, ariaLabel: task, autocomplete: "off" });
    fillSelect(select, [["", `Any ${task}`], ...classes.map(([name]) => [name, `${task}: ${name}`])]);
    select.addEventListener("input", () => {
      const { [task]: _, ...others } = this.filters.state.labels;
      this.change({ labels: select.value ? { ...others, [task]: select.value } : others });
    });
    return select;
  }

  // A chip for each filter whose control may be out of sight. A click takes it off.
  #chips() {
    const { state, table, boundedTask } = this.filters;
    const without = (part, key) => ({ [part]: Object.fromEntries(Object.entries(state[part]).filter(([own]) => own !== key)) });
    const active = [
      ...Object.entries(state.groups).map(([key, name]) => [`${table.columns.get(key).name}: ${name}`, without("groups", key)]),
      ...Object.entries(state.labels).map(([task, name]) => [`${task}: ${name}`, without("labels", task)]),
    ];
    if (state.theme) active.push([`theme: ${state.theme}`, { theme: "" }]);
    if (state.low || state.high) active.push([`${boundedTask}: ${state.low || 0} to ${state.high || 100} %`, { low: "", high: "" }]);
    const remove = (changes) => () => {
      this.change(changes);
      $("#list-title").focus({ preventScroll: true });
    };
    const chips = active.map(([label, changes]) => button(`${label} ×`, remove(changes), { className: "chip", ariaLabel: `Remove the filter ${label}` }));
    const isFiltered = chips.length || state.search || state.show !== "all";
    return isFiltered ? [...chips, button("Clear all", remove(structuredClone(NO_FILTERS)), { className: "link" })] : [];
  }
}
