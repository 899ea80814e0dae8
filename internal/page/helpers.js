// These run in a frame of the page, in a world that the page cannot reach.
// biome-ignore-all lint/correctness/noUnusedVariables: Go calls them by name.

const HIDDEN = "is not visible";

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

/**
 * Reports whether a field holds a password, even while that is being shown.
 * @param {Node} node
 */
function isSecret(node) {
  return (
    node instanceof HTMLInputElement &&
    (/passw|passcode|pwd/i.test([node.autocomplete, node.name, node.id].join()) ||
      getComputedStyle(node).getPropertyValue("-webkit-text-security") !== "none")
  );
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
 * Returns the middle of what is in view of a box, and then points near its edges.
 * @param {DOMRect} box
 */
function spotsIn(box) {
  const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
  const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
  const shares = [0.5, 0.1, 0.9];
  return shares.flatMap((down) => shares.map((across) => ({ x: left + across * width, y: top + down * height })));
}

/**
 * Reports whether a click on an element goes to one of the parts.
 * @param {Element} top
 * @param {Node[]} parts
 * @param {boolean} alone Another control on the way would take it instead.
 */
function reaches(top, parts, alone) {
  const targets = parts.flatMap((part) => [elementOf(part), part instanceof Text ? part.parentNode : null]);
  // A cell or a heading that only wraps a control stands for it.
  const only = (/** @type {Element} */ control) => control.textContent?.trim() === parts[0]?.textContent?.trim();
  for (let hit = /** @type {Element | null} */ (top); hit; hit = parentOf(hit)) {
    if (targets.includes(hit)) {
      return true;
    }
    if (alone && hit.matches("a[href], button, [role=button], [role=link]") && !only(hit)) {
      return false;
    }
  }
  return false;
}

/**
 * Turns a point in a frame into one in the document around it.
 * @param {HTMLElement} frame
 * @param {number} x
 * @param {number} y
 * @param {number} tries How many looks have found it covered.
 */
async function throughFrame(frame, x, y, tries) {
  const locate = () => {
    const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
    return {
      x: box.left + ((x + frame.clientLeft + Number.parseFloat(style.paddingLeft)) * box.width) / frame.offsetWidth,
      y: box.top + ((y + frame.clientTop + Number.parseFloat(style.paddingTop)) * box.height) / frame.offsetHeight,
    };
  };
  // The browser routes the mouse by what was last drawn.
  await nextFrame();
  await nextFrame();
  const at = locate();
  const top = /** @type {Document} */ (frame.getRootNode()).elementFromPoint(at.x, at.y);
  if (top === frame) {
    return { x: at.x - (visualViewport?.offsetLeft ?? 0), y: at.y - (visualViewport?.offsetTop ?? 0) };
  }
  if (!tries) {
    scrollBy({ top: at.y - innerHeight / 2, behavior: "instant" });
    return throughFrame(frame, x, y, 1);
  }
  return { problem: top ? `is covered by ${describe(top)}` : HIDDEN };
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
  let problem = HIDDEN;
  for (const part of parts) {
    for (const block of /** @type {const} */ (["nearest", "center", "start"])) {
      elementOf(part).scrollIntoView({ block, inline: block, behavior: "instant" });
      const before = JSON.stringify(boxesOf(part)[0]);
      await nextFrame();
      if (JSON.stringify(boxesOf(part)[0]) !== before) {
        return { problem: "keeps moving" };
      }
      for (const { x, y } of boxesOf(part).flatMap(spotsIn)) {
        const top = /** @type {Document} */ (part.getRootNode()).elementFromPoint(x, y);
        if (top && (purpose === "drop" || reaches(top, parts, purpose === "click"))) {
          // A phone shows only a part of a page that is wider than it.
          return { x: x - (visualViewport?.offsetLeft ?? 0), y: y - (visualViewport?.offsetTop ?? 0) };
        }
        problem = top && problem === HIDDEN ? `is covered by ${describe(top)}` : problem;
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
  if (!select) {
    return { next: "click" };
  }
  if (select.matches(":disabled") || node.matches(":disabled")) {
    return { problem: "is disabled" };
  }
  node.selected = true;
  announce(select);
  return {};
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
  const field = control instanceof HTMLTextAreaElement || control instanceof HTMLInputElement;
  if (field && control.readOnly) {
    return { problem: "is read-only" };
  }
  if (field && control.maxLength >= 0 && value.length > control.maxLength) {
    return { problem: `takes at most ${control.maxLength} characters`, final: true };
  }
  if (control instanceof HTMLInputElement && /^(date|time|month|week|color|range)/.test(type)) {
    const old = control.value;
    control.value = value;
    if (/color|range/.test(type) ? control.value !== value.toLowerCase() : value && !control.value) {
      control.value = old;
      return {
        problem: `is a ${type} field, and does not take that (write 2025-01-31, 09:30 or 2025-01-31T09:30)`,
        final: true,
      };
    }
    announce(control);
    return {};
  }
  if (field ? /button|submit|reset|file|image/.test(type) : !control.isContentEditable) {
    return { problem: "is not a field; click it, or use upload_file for files", final: true };
  }
  if (type === "number" && Number.isNaN(Number(value))) {
    return { problem: "takes only a number", final: true };
  }
  control.focus();
  if (field) {
    control.select();
  } else {
    getSelection()?.selectAllChildren(control);
  }
  const focused = /** @type {Document} */ (control.getRootNode()).activeElement;
  return focused?.contains(control) && (focused === control || !field) ? { next: "type" } : { problem: HIDDEN };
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
