// What a page does for its reader: copy code, enlarge a figure, and show a search's hit.

function addCopyButtons() {
  for (const block of document.querySelectorAll(".bd-article div.highlight")) {
    if (block.closest(".cell_output .output.stream, .cell_output .text_plain")) continue;
    const button = document.createElement("button");
    button.className = "copy";
    button.setAttribute("aria-label", "Copy this code");
    button.addEventListener("click", async () => {
      const code = block.querySelector("pre");
      if (navigator.clipboard) {
        await navigator.clipboard.writeText(code.textContent);
      } else { // a page that is not served by https has no clipboard of that kind
        getSelection().selectAllChildren(code);
        document.execCommand("copy");
      }
      button.classList.add("copied");
      setTimeout(() => button.classList.remove("copied"), 1500);
    });
    block.append(button);
  }
}

function enlargeFiguresOnTap() {
  const dialog = document.createElement("dialog");
  dialog.className = "enlarged";
  dialog.addEventListener("click", () => dialog.close());
  document.body.append(dialog);
  for (const link of document.querySelectorAll("a.enlarge, .bd-article p > img")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const image = (link.querySelector("img") ?? link).cloneNode();
      image.removeAttribute("width");
      dialog.replaceChildren(image);
      dialog.showModal();
    });
  }
}

// On a phone, a table of sentences becomes a list of cards. Each cell then needs its heading.
function labelWordyTables() {
  for (const table of document.querySelectorAll(".bd-article table")) {
    const headings = [...table.querySelectorAll("thead th")].map((one) => one.textContent);
    const cells = [...table.querySelectorAll("tbody td")];
    const letters = cells.reduce((sum, cell) => sum + cell.textContent.length, 0);
    if (headings.length < 3 || letters < 16 * cells.length) continue;
    table.classList.add("wordy");
    for (const cell of cells) cell.dataset.heading = headings[cell.cellIndex];
  }
}

function closeDrawerOnChoice() {
  for (const drawer of document.querySelectorAll("dialog[id*=sidebar]")) {
    drawer.addEventListener("click", (event) => {
      if (event.target.closest("a[href]")) drawer.close();
    });
  }
}

// Formulas change the page's height as they are typeset, so the place is found after that.
async function goToWhatWasAskedFor() {
  await window.MathJax?.startup?.promise;
  const anchor = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  const hits = [...document.querySelectorAll(".bd-article span.highlighted")];
  const hit = hits.find((one) => one.checkVisibility()) ?? hits[0];
  if (anchor) {
    anchor.scrollIntoView({ behavior: "instant" });
  } else if (hit) {
    hit.closest("details")?.setAttribute("open", "");
    hit.scrollIntoView({ behavior: "instant", block: "center" });
  }
}

addEventListener("DOMContentLoaded", () => {
  addCopyButtons();
  enlargeFiguresOnTap();
  labelWordyTables();
  closeDrawerOnChoice();
});
addEventListener("load", () => setTimeout(goToWhatWasAskedFor, 50));
