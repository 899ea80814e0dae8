// The box that shows an agent's request on a page.

export function closeBanner() {
  /** @type {{banner?: Element}} */ (globalThis).banner?.remove();
}

/**
 * Shows an agent's request, and resolves with whether the person pressed Done.
 * @param {string} message
 * @returns {Promise<boolean>}
 */
export function showBanner(message) {
  closeBanner();
  /** @type {(tag: string, parent: Node, text: string, css: string) => HTMLElement} */
  const add = (tag, parent, text, css) => {
    const element = parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
    element.style.cssText = css;
    return element;
  };
  const banner = add("div", document.documentElement, "", "all:initial;position:fixed;inset:auto 16px 16px auto");
  Object.assign(globalThis, { banner });
  banner.popover = "manual";
  banner.showPopover();
  const box = add(
    "div",
    banner.attachShadow({ mode: "closed" }),
    "",
    "font:14px/1.4 system-ui;color:#fff;background:#1c2230;padding:14px 16px;border-radius:10px;width:320px;box-shadow:0 6px 24px #0006",
  );
  box.role = "alertdialog";
  add("b", box, "An agent asks you", "display:block");
  add("p", box, message, "margin:4px 0 12px;overflow-wrap:anywhere");
  return new Promise((resolve) => {
    for (const [label, colour] of Object.entries({ Done: "#3b6ef5", Decline: "#3a4256" })) {
      const button = add(
        "button",
        box,
        label,
        `font:inherit;color:#fff;background:${colour};border:0;border-radius:6px;padding:6px 16px;margin-right:8px;cursor:pointer`,
      );
      button.onclick = (event) => event.isTrusted && resolve(label === "Done");
    }
  });
}
