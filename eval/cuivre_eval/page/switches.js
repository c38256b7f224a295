// Show the tables of the chosen run and measure.

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => document.querySelectorAll(selector);
const chosenRun = () => $("#runs :checked").value;

function showTables() {
  for (const part of $$("[data-run]")) part.hidden = part.dataset.run !== chosenRun();
  for (const part of $$("[data-measure]")) part.hidden = part.dataset.measure !== $("#measure").value;
}

$("#runs").addEventListener("change", showTables);
$("#measure").addEventListener("change", showTables);
showTables();

