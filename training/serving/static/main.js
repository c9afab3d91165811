// The page's entry point: it loads the tabs, and shows the one that the URL's fragment names.

import { refreshExplorer } from "./explore.js";
import "./identify.js";

function showTab() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === current ? "page" : null;
    document.querySelector(`${link.hash}-tab`).hidden = link !== current;
  }
  if (current.hash === "#explore") refreshExplorer();
}

addEventListener("hashchange", showTab);
showTab();
