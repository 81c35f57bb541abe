// Paper can't be unfolded, so a page that is printed or saved as PDF shows everything.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const fold of closed) fold.open = true;
  addEventListener("afterprint", () => closed.forEach((fold) => { fold.open = false; }), {once: true});
});
