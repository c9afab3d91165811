// The list of added files, with the specimen and the claim of each.

import { readDroppedFiles } from "./dropped_files.js";

const BYTES_PER_MEGABYTE = 2 ** 20;
const list = document.querySelector("#file-list");
const fileInput = document.querySelector("#file-input");
const dropZone = document.querySelector("#drop-zone");
let rows = [];

/** Emits "change" after any edit of the list. */
export const fileEvents = new EventTarget();

export function listFiles() {
  return rows.map((row) => row.file);
}

/** Return a form of the files. Throw if the server would reject their count or their size. */
export function createFileForm() {
  const { maxFiles, maxUploadMb } = document.body.dataset;
  if (rows.length > Number(maxFiles)) {
    throw new Error(`The limit is ${maxFiles} files at once. Remove some of the ${rows.length}.`);
  }
  if (rows.reduce((sum, row) => sum + row.file.size, 0) > maxUploadMb * BYTES_PER_MEGABYTE) {
    throw new Error(`The limit is ${maxUploadMb} MB at once. Remove some files.`);
  }
  const form = new FormData();
  for (const row of rows) {
    form.append("files", row.file);
    form.append("specimens", getSpecimenName(row));
    form.append("claims", row.claim.value);
  }
  return form;
}

/** Show each file's message beside it. */
export function showFileMessages(messages) {
  rows.forEach((row, index) => (row.message.textContent = messages[index]));
  const firstRow = rows.find((row) => row.message.textContent);
  if (firstRow) list.scrollTop = firstRow.element.offsetTop;
}

/** Add the files that the user selects with the file `input`. */
export function connectFileInput(input) {
  input.addEventListener("change", () => {
    addFiles([...input.files].map((file) => ({ file })));
    input.value = "";
  });
}

function addFiles(items) {
  rows.push(...items.map(createRow));
  notifyChange();
}

function createRow({ file, specimen = "" }) {
  const element = document.querySelector("#file-template").content.children[0].cloneNode(true);
  const row = {
    file,
    element,
    specimen: element.querySelector(".specimen"),
    claim: element.querySelector(".claim"),
    message: element.querySelector(".error"),
  };
  element.querySelector(".file-name").textContent = file.name;
  row.specimen.value = specimen;
  row.specimen.ariaLabel = `Specimen of ${file.name}`;
  row.claim.ariaLabel = `Claimed species of ${file.name}`;
  row.specimen.addEventListener("input", notifyChange);
  row.specimen.addEventListener("change", () => adoptClaim(row));
  row.claim.addEventListener("input", () => shareClaim(row));

  const copyButton = element.querySelector(".copy-previous");
  copyButton.ariaLabel = `Same as above: ${file.name}`;
  copyButton.addEventListener("click", () => groupRows([rows[rows.indexOf(row) - 1], row]));
  const removeButton = element.querySelector(".remove");
  removeButton.ariaLabel = `Remove ${file.name}`;
  removeButton.addEventListener("click", () => removeRows([row]));
  list.append(element);
  return row;
}

function getSpecimenName(row) {
  return row.specimen.value.trim();
}

function listRowsOfSpecimen(row) {
  const name = getSpecimenName(row);
  return name ? rows.filter((other) => getSpecimenName(other) === name) : [row];
}

/** Give the claim of `row` to the other files of its specimen, which can have only one. */
function shareClaim(row) {
  for (const other of listRowsOfSpecimen(row)) {
    if (other !== row) other.claim.value = row.claim.value;
  }
  notifyChange();
}

/** Give `row` the claim of its specimen's other files, if it has none. */
function adoptClaim(row) {
  const source = listRowsOfSpecimen(row).find((other) => other.claim.value);
  if (!source || row.claim.value) return;
  row.claim.value = source.claim.value;
  notifyChange();
}

/** Make `members` one specimen, with the first name and the first claim that any of them has. */
function groupRows(members) {
  const name = members.map(getSpecimenName).find(Boolean) ?? createSpecimenName();
  for (const row of members) row.specimen.value = name;
  shareClaim(members.find((row) => row.claim.value) ?? listRowsOfSpecimen(members[0])[0]);
}

function createSpecimenName() {
  const names = new Set(rows.map(getSpecimenName));
  let number = 1;
  while (names.has(`S${number}`)) number += 1;
  return `S${number}`;
}

function removeRows(removedRows) {
  const index = rows.indexOf(removedRows[0]);
  for (const row of removedRows) row.element.remove();
  rows = rows.filter((row) => row.element.isConnected);
  notifyChange();
  const nextRow = rows[index] ?? rows.at(-1);
  (nextRow?.element.querySelector(".remove") ?? fileInput).focus();
}

function notifyChange() {
  document.querySelector("#file-section").hidden = !rows.length;
  document.querySelector("#group-all").hidden = rows.length < 2;
  fileEvents.dispatchEvent(new Event("change"));
}

connectFileInput(fileInput);
document.querySelector("#group-all").addEventListener("click", () => groupRows(rows));
document.querySelector("#remove-all").addEventListener("click", () => removeRows(rows));

// The whole window accepts a drop, since a browser would otherwise navigate to the file.
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  dropZone.classList.add("active");
});
addEventListener("dragleave", () => dropZone.classList.remove("active"));
addEventListener("drop", async (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  dropZone.classList.remove("active");
  addFiles(await readDroppedFiles(event.dataTransfer));
});
