"use strict";

function sortKey(cell, isText) {
  if (isText) return cell.textContent.trim();
  const value = parseFloat(cell.dataset.value ?? cell.textContent);
  return Number.isNaN(value) ? null : value;
}

// Each body is sorted by itself, so unranked methods stay below the ranked ones. Empty cells always come last.
function sortBy(header) {
  const isText = header.classList.contains("text");
  const before = header.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : isText;
  for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  for (const body of header.closest("table").tBodies) {
    const rows = [...body.rows].map((row) => [sortKey(row.cells[header.cellIndex], isText), row]);
    rows.sort(([a], [b]) => {
      if (a === null || b === null) return (a === null) - (b === null);
      return (ascending ? 1 : -1) * (isText ? a.localeCompare(b, undefined, { numeric: true }) : a - b);
    });
    body.append(...rows.map(([, row]) => row));
  }
}

for (const header of document.querySelectorAll("thead th")) {
  header.tabIndex = 0;
  header.addEventListener("click", () => sortBy(header));
  header.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(header));
}

// A chooser shows the one table whose data-choice matches the positions of its menus.
for (const chooser of document.querySelectorAll(".chooser")) {
  const show = () => {
    const choice = [...chooser.querySelectorAll("select")].map((menu) => menu.selectedIndex).join("-");
    for (const table of chooser.querySelectorAll("[data-choice]")) table.hidden = table.dataset.choice !== choice;
  };
  chooser.addEventListener("change", show);
  window.addEventListener("pageshow", show);
}

const decode = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

function drawMap(canvas, map, layer) {
  const xy = new Uint16Array(decode(map.xy).buffer);
  const codes = new (map.wide ? Uint16Array : Uint8Array)(decode(map.layers[layer]).buffer);
  const radius = Math.min(Math.max((0.3 * canvas.width) / Math.sqrt(codes.length), 1.5), 7);
  const scale = (canvas.width - 4 * radius) / map.extent;
  canvas.height = map.height * scale + 4 * radius;
  const context = canvas.getContext("2d");
  codes.forEach((code, cell) => {
    context.fillStyle = map.colours[code];
    context.beginPath();
    context.arc(2 * radius + xy[2 * cell] * scale, canvas.height - 2 * radius - xy[2 * cell + 1] * scale, radius, 0, 2 * Math.PI);
    context.fill();
  });
}

// Maps are drawn only when their pair is opened, which keeps a large report quick to load.
for (const maps of document.querySelectorAll(".maps")) {
  const details = maps.closest("details");
  const draw = () => {
    if (!details.open) return;
    const map = JSON.parse(maps.querySelector("script").textContent);
    for (const view of maps.querySelectorAll("figure")) {
      drawMap(view.querySelector("canvas"), map, view.querySelector("select").selectedIndex);
    }
  };
  details.addEventListener("toggle", draw);
  maps.addEventListener("change", draw);
  draw();
}
