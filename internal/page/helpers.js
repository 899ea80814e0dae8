// These run in a frame of the page, in a world that the page cannot reach.
// biome-ignore-all lint/correctness/noUnusedVariables: Go calls them by name.

/** Waits for the next frame, or for a moment if the frame is not being drawn. */
function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 50);
  });
}

/**
 * Returns the element that stands for a node: a text's parent, or the node itself.
 * @param {Node} node
 */
function elementOf(node) {
  const element = node instanceof Document ? node.documentElement : node instanceof Element ? node : parentOf(node);
  return /** @type {HTMLElement} */ (element);
}

/**
 * @param {Node} node
 * @returns {Element | null}
 */
function parentOf(node) {
  const { assignedSlot, parentNode } = /** @type {Element} */ (node);
  return assignedSlot ?? (parentNode instanceof ShadowRoot ? parentNode.host : node.parentElement);
}

function viewportSize() {
  return [innerWidth, innerHeight];
}

/** @param {Node} node */
function isConnected(node) {
  return node.isConnected;
}

/** @param {Element} element */
function describe(element) {
  const text = (element.textContent ?? "").trim().replace(/\s+/g, " ").slice(0, 60);
  return `<${element.localName}${element.id ? `#${element.id}` : ""}> ${text}`;
}

/** @param {Node} node */
function boxesOf(node) {
  const range = new Range();
  range.selectNodeContents(node);
  const own = node instanceof Element ? [...node.getClientRects()] : [];
  return [...own, ...range.getClientRects()].filter((box) => box.width > 1 && box.height > 1);
}

/**
 * Finds a point in the frame's viewport at which a click would reach the node.
 * @param {Node} node
 * @param {"click" | "hover" | "drop"} purpose a drop may be covered, by what is being dragged
 * @returns {Promise<{x?: number, y?: number, problem?: string}>}
 */
async function aim(node, purpose) {
  const element = elementOf(node);
  if (purpose === "click" && (element.closest(":disabled:not(fieldset)") || element.closest("[aria-disabled=true]"))) {
    return { problem: "is disabled" };
  }
  // A styled checkbox hides its input, and is clicked through its label.
  const { labels } = /** @type {HTMLInputElement} */ (element);
  const parts = [node, ...(labels ?? [])];
  let problem = "is not visible";
  for (const part of parts) {
    for (const block of /** @type {const} */ (["nearest", "center", "start"])) {
      elementOf(part).scrollIntoView({ block, inline: block, behavior: "instant" });
      const before = JSON.stringify(boxesOf(part)[0]);
      await nextFrame();
      if (JSON.stringify(boxesOf(part)[0]) !== before) {
        return { problem: "keeps moving" };
      }
      for (const box of boxesOf(part)) {
        const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
        const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
        const top = /** @type {Document} */ (part.getRootNode()).elementFromPoint(x, y);
        for (let hit = top; hit; hit = parentOf(hit)) {
          if (
            purpose === "drop" ||
            hit === element ||
            parts.includes(hit) ||
            (node instanceof Text && hit === node.parentNode)
          ) {
            return { x, y };
          }
        }
        problem = top ? `is covered by ${describe(top)}` : problem;
      }
    }
  }
  return { problem };
}

function watchForDrag() {
  const world = /** @type {{dragStart?: Event}} */ (globalThis);
  world.dragStart = undefined;
  addEventListener("dragstart", (event) => Object.assign(world, { dragStart: event }), { capture: true, once: true });
}

function dragBegan() {
  return /** @type {{dragStart?: Event}} */ (globalThis).dragStart?.defaultPrevented === false;
}

/** @param {Element} element */
function announce(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Chooses the node if it is an option of a select, which cannot be clicked.
 * @param {Node} node
 */
function chooseOption(node) {
  const select = node instanceof HTMLOptionElement && node.closest("select");
  if (select) {
    node.selected = true;
    announce(select);
  }
  return Boolean(select);
}

/** @param {Node} node */
function controlOf(node) {
  const element = elementOf(node);
  return element.closest("label")?.control && !element.matches("input, select, textarea")
    ? /** @type {HTMLElement} */ (element.closest("label")?.control)
    : element;
}

/** @param {Node} node */
function isChecked(node) {
  const control = controlOf(node);
  return control instanceof HTMLInputElement ? control.checked : control.ariaChecked === "true";
}

/**
 * Fills a field as far as a script can, and says what is left to do.
 * @param {Node} node
 * @param {string} value
 * @returns {{next?: "type" | "toggle", problem?: string, final?: boolean}}
 */
function fill(node, value) {
  const control = controlOf(node);
  if (control.matches(":disabled, [aria-disabled=true]")) {
    return { problem: "is disabled" };
  }
  if (control instanceof HTMLSelectElement) {
    return select(control, value);
  }
  const type = control instanceof HTMLInputElement ? control.type : (control.role ?? "");
  if (/checkbox|radio|switch/.test(type)) {
    return { next: "toggle" };
  }
  if (control instanceof HTMLInputElement && /^(date|time|month|week|color|range)/.test(type)) {
    const old = control.value;
    control.value = value;
    if (control.value !== value.toLowerCase() && control.value !== value) {
      control.value = old;
      return { problem: `is a ${type} field, and does not take that (dates are like 2025-01-31)`, final: true };
    }
    announce(control);
    return {};
  }
  const field = control instanceof HTMLTextAreaElement || control instanceof HTMLInputElement;
  if (field ? /button|submit|reset|file|image/.test(type) : !control.isContentEditable) {
    return { problem: "is not a field; click it, or use upload_file for files", final: true };
  }
  if (type === "number" && Number.isNaN(Number(value))) {
    return { problem: "takes only a number", final: true };
  }
  if (field && control.readOnly) {
    return { problem: "is read-only" };
  }
  control.focus();
  if (field) {
    control.select();
  } else {
    getSelection()?.selectAllChildren(control);
  }
  const focused = /** @type {Document} */ (control.getRootNode()).activeElement;
  return focused?.contains(control) && (focused === control || !field)
    ? { next: "type" }
    : { problem: "is not visible" };
}

/**
 * @param {HTMLSelectElement} list
 * @param {string} wanted
 */
function select(list, wanted) {
  const options = [...list.options].filter((option) => !option.disabled);
  const chosen =
    options.find((option) => option.label === wanted) ??
    options.find((option) => option.value === wanted) ??
    options.find((option) => option.label.toLowerCase() === wanted.trim().toLowerCase());
  if (!chosen) {
    return { problem: `has no option "${wanted}", only ${JSON.stringify(options.map((option) => option.label))}` };
  }
  list.focus();
  chosen.selected = true;
  announce(list);
  return {};
}

/**
 * @param {Node} node
 * @returns {"one" | "many" | ""} how many files it takes, if it is a file input
 */
function filesTaken(node) {
  return node instanceof HTMLInputElement && node.type === "file" ? (node.multiple ? "many" : "one") : "";
}

/**
 * Sets an attribute by which the worker can find an element, or with "" puts it back.
 * @param {Node} node
 * @param {string} mark
 */
function mark(node, mark) {
  const element = /** @type {HTMLElement & {unmarked?: string | null}} */ (elementOf(node));
  [element.ariaKeyShortcuts, element.unmarked] = [mark || (element.unmarked ?? null), element.ariaKeyShortcuts];
}

/**
 * Resolves once the document has not changed for a while, or at the limit.
 * @param {number} pause
 * @param {number} limit
 * @returns {Promise<void>}
 */
function quiet(pause, limit) {
  return new Promise((resolve) => {
    const finish = () => {
      observer.disconnect();
      resolve();
    };
    let timer = setTimeout(finish, pause);
    const observer = new MutationObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(finish, pause);
    });
    observer.observe(document, { subtree: true, childList: true, characterData: true });
    setTimeout(finish, limit);
  });
}

/**
 * Reports whether one of the texts is in the document, shown or not.
 * @param {string[]} texts
 */
function holdsText(texts) {
  const walker = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT);
  let all = "";
  while (walker.nextNode()) {
    all += walker.currentNode.parentElement?.matches("script, style") ? "" : walker.currentNode.nodeValue;
  }
  return texts.some((text) => all.replace(/\s+/g, " ").includes(text));
}

/**
 * Scrolls what holds the node, or brings the node into view if there is no direction.
 * @param {Node} node
 * @param {string} direction
 * @param {number} amount in pixels; 0 for most of a screen
 */
async function scrollFrom(node, direction, amount) {
  const sideways = direction === "left" || direction === "right";
  const root = document.scrollingElement ?? document.documentElement;
  /** @param {Element} e */
  const overflows = (e) => (sideways ? e.scrollWidth > e.clientWidth : e.scrollHeight > e.clientHeight);
  /** @type {Element | null} */
  let box = elementOf(node);
  if (!direction) {
    box.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  }
  while (box && !(overflows(box) && /auto|scroll/.test(getComputedStyle(box)[sideways ? "overflowX" : "overflowY"]))) {
    box = parentOf(box);
  }
  box = !box || (box === document.body && overflows(root)) ? root : box;
  const far = direction === "top" || direction === "bottom";
  const distance = far ? box.scrollHeight : amount || 0.8 * (sideways ? box.clientWidth : box.clientHeight);
  if (direction) {
    box.scrollBy({
      [sideways ? "left" : "top"]: /up|left|top/.test(direction) ? -distance : distance,
      behavior: "instant",
    });
  }
  await nextFrame();
  return [box.scrollLeft, box.scrollWidth - box.clientWidth, box.scrollTop, box.scrollHeight - box.clientHeight].map(
    Math.round,
  );
}

/**
 * Scrolls the page, or if that does not scroll, the pane in the middle of it.
 * @param {string} direction
 * @param {number} amount
 */
function scrollPage(direction, amount) {
  const root = document.scrollingElement ?? document.documentElement;
  const middle = root.scrollHeight <= root.clientHeight && document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  return scrollFrom(middle || root, direction, amount);
}

/**
 * Scales an image to fit a square, if it does not already.
 * @param {string} base64
 * @param {string} type
 * @param {number} side
 */
async function shrink(base64, type, side) {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]));
  const scale = Math.min(1, side / image.width, side / image.height);
  const canvas = new OffscreenCanvas(Math.max(1, image.width * scale), Math.max(1, image.height * scale));
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  const reader = new FileReader();
  reader.readAsDataURL(await canvas.convertToBlob({ type, quality: 0.85 }));
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  return { data: String(reader.result).split(",")[1], width: image.width, height: image.height };
}
