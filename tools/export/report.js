// Sorts and filters the tables of the exported HTML page.

/** Sorts by header's column: names ascend and numbers descend, and a second click reverses. */
function sortByColumn(header) {
  const tableBody = header.closest("table").tBodies[0];
  const isNameColumn = header.matches(".name");
  const isAscending = header.ariaSort ? header.ariaSort === "descending" : isNameColumn;
  const compareRows = (leftRow, rightRow) => {
    const left = leftRow.cells[header.cellIndex];
    const right = rightRow.cells[header.cellIndex];
    const order = isNameColumn
      ? left.textContent.localeCompare(right.textContent, "en", { numeric: true })
      : left.dataset.value - right.dataset.value;
    return isAscending ? order : -order;
  };
  for (const sibling of header.parentNode.cells) sibling.ariaSort = null;
  header.ariaSort = isAscending ? "ascending" : "descending";
  tableBody.append(...[...tableBody.rows].sort(compareRows));
}

/** Hides each row in which no name contains query, ignoring case. */
function filterRows(query) {
  const matchesQuery = (cell) => cell.textContent.toLowerCase().includes(query.toLowerCase());
  for (const row of document.querySelectorAll("tbody tr"))
    row.hidden = ![...row.querySelectorAll(".name")].some(matchesQuery);
}

for (const header of document.querySelectorAll("th")) header.onclick = () => sortByColumn(header);
document.querySelector("input").oninput = (event) => filterRows(event.target.value);
