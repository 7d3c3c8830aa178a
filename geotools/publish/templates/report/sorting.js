// Sort and search long tables and galleries. Without this script they are whole, and only plainer.

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

for (const figure of document.querySelectorAll(".searchable")) {
  const items = [...figure.querySelectorAll("tbody tr, li")];
  const input = Object.assign(document.createElement("input"), { type: "search", placeholder: "Search", ariaLabel: "Search this list" });
  const count = Object.assign(document.createElement("span"), { role: "status", className: "small" });
  input.oninput = () => {
    for (const item of items) item.hidden = !plain(item.textContent).includes(plain(input.value));
    count.textContent = input.value ? ` ${items.filter((item) => !item.hidden).length} of ${items.length} match “${input.value}”.` : "";
  };
  figure.querySelector("figcaption").after(input, count);
}

for (const heading of document.querySelectorAll(".sortable thead th")) {
  const body = heading.closest("table").tBodies[0];
  const isNumber = heading.classList.contains("number");
  const textOf = (row) => row.cells[heading.cellIndex].textContent;
  const numberOf = (row) => Number(textOf(row).replaceAll(",", "").replace("inf", "Infinity"));
  const compare = (a, b) => (isNumber ? numberOf(a) - numberOf(b) : textOf(a).localeCompare(textOf(b), "en", { numeric: true }));
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: heading.textContent });
  heading.replaceChildren(button);
  button.onclick = () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    // Rows without a value stay last in both directions.
    const isEmpty = (row) => textOf(row) === "–";
    body.append(...[...body.rows].sort((a, b) => isEmpty(a) - isEmpty(b) || sign * compare(a, b)));
  };
}
