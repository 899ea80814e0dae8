// Runs in the page's own world, at the start of each document. While the person is not at the tab, it keeps the page
// from the desktop's clipboard, and from the prompts that nobody would see.

/**
 * @typedef {Record<string, string>} Content By media type. A picture is in base64.
 * @typedef {{person?: boolean, id?: number, content?: Content, again?: boolean}} Word
 * @typedef {(original: () => any, args: any[]) => unknown} StandIn
 */

/**
 * @param {string} key Names the binding to the broker, and the event by which that answers. No page knows it.
 * @param {boolean} prompts Whether to refuse those too.
 */
export function shield(key, prompts) {
  const binding = Reflect.get(globalThis, key);
  Reflect.deleteProperty(globalThis, key);
  if (!binding || !performance.dispatchEvent(new CustomEvent(key, { detail: { again: true }, cancelable: true }))) {
    return; // an earlier broker's shield has answered
  }
  const { stringify } = JSON;
  const { execCommand } = Document.prototype;
  /** @type {(kind: string, more?: object) => void} */
  const tell = (kind, more) => binding(stringify({ __proto__: null, kind, ...more }));
  const refusal = () => new DOMException("Permission dismissed", "NotAllowedError");
  let person = false;
  let lastInput = "";

  /** @type {Map<number | undefined, (content?: Content) => void>} */
  const readers = new Map();
  let reads = 0;
  /** @returns {Promise<Content>} */
  const read = (kind = "read") =>
    new Promise((resolve, reject) => {
      readers.set(++reads, (content) => (content ? resolve(content) : reject(refusal())));
      tell(kind, { id: reads });
    });

  // No page's document.open removes a listener of this.
  performance.addEventListener(key, (event) => {
    const word = /** @type {CustomEvent<Word>} */ (event).detail;
    event.preventDefault();
    person = word.person ?? person;
    readers.get(word.id)?.(word.content);
    readers.delete(word.id);
    if (word.again) {
      listen();
      tell("back");
    }
  });

  /** @type {(owner: any, name: string, standIn: StandIn) => void} */
  const wrap = (owner, name, standIn) => {
    if (owner?.[name]) {
      owner[name] = new Proxy(owner[name], {
        apply(method, self, args) {
          const original = () => Reflect.apply(method, self, args);
          return person ? original() : standIn(original, args);
        },
      });
    }
  };

  /** @type {(use: (...args: any[]) => unknown) => StandIn} */
  const afterGesture = (use) => async (_, args) =>
    navigator.userActivation.isActive ? use(...args) : Promise.reject(refusal());
  const isPicture = (/** @type {string} */ type) => /^image\/(png|jpeg|gif|webp)$/.test(type);
  /** @type {(blob: Blob, type: string) => Promise<string>} */
  const pack = async (blob, type) =>
    isPicture(type) ? /** @type {any} */ (await blob.bytes()).toBase64() : blob.text();
  /** @type {(type: string, data: string) => Blob} */
  const unpack = (type, data) =>
    new Blob([isPicture(type) ? Reflect.get(Uint8Array, "fromBase64")(data) : data], { type });
  const clipboard = globalThis.Clipboard?.prototype;
  /** @type {Record<string, (...args: any[]) => unknown>} */
  const methods = {
    writeText: (text) => tell("copied", { content: { "text/plain": String(text) } }),
    async write([item]) {
      /** @type {Content} */
      const content = {};
      for (const type of item.types) {
        content[type] = await pack(await item.getType(type), type);
      }
      tell("copied", { content });
    },
    readText: async () => (await read())["text/plain"] ?? "",
    async read() {
      const parts = Object.entries(await read()).filter(([type, data]) => data && ClipboardItem.supports(type));
      return parts.length
        ? [new ClipboardItem(Object.fromEntries(parts.map(([type, data]) => [type, unpack(type, data)])))]
        : [];
    },
  };
  for (const [name, use] of Object.entries(methods)) {
    wrap(clipboard, name, afterGesture(use));
  }

  /**
   * Gives the page a clipboard event in place of the browser's, and reports whether it left that to us.
   * @type {(target: EventTarget, type: string, clipboardData: DataTransfer) => boolean}
   */
  const repeat = (target, type, clipboardData) =>
    target.dispatchEvent(new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }));

  /** @param {ClipboardEvent} event */
  async function onClipboard(event) {
    const [target = document] = event.composedPath();
    if (!event.isTrusted || person) {
      if (event.type === "paste" && isSecret(target)) {
        tell("typed", { text: event.clipboardData?.getData("text/plain").trim() });
      }
      return;
    }
    event.stopImmediatePropagation();
    event.preventDefault();
    const data = new DataTransfer();
    if (event.type !== "paste") {
      event.clipboardData?.clearData();
      const left = repeat(target, event.type, data);
      tell("copied", { content: left ? { "text/plain": String(getSelection()) } : contentOf(data) });
      await left; // one command cannot run within another
      left && event.type === "cut" && String(getSelection()) && execCommand.call(document, "delete");
    } else if (lastInput === "keydown") {
      const text = (await read().catch(() => undefined))?.["text/plain"] ?? "";
      data.setData("text/plain", text);
      text && repeat(target, "paste", data) && execCommand.call(document, "insertText", false, text);
    }
  }
  /** @param {DataTransfer} data */
  const contentOf = (data) => Object.fromEntries(data.types.map((type) => [type, data.getData(type)]));

  /** Fields that have been seen to hide their text, and may since have been made to show it. */
  const secrets = new WeakSet();
  /** @type {(field: unknown) => boolean} */
  const isBox = (field) => field instanceof HTMLInputElement && field.maxLength === 1;
  /**
   * @param {unknown} field
   * @returns {field is HTMLInputElement}
   */
  const isSecret = (field) =>
    field instanceof HTMLInputElement &&
    person &&
    (secrets.has(field) ||
      boxesAround(field).length > 3 ||
      /passw|passcode|pwd|one-time|otp|cc-(number|csc)/i.test([field.type, field.autocomplete, field.name].join()));
  /**
   * Returns the row of fields, of one character each, that a field is in.
   * @param {HTMLInputElement} field
   */
  function boxesAround(field) {
    const small = (/** @type {HTMLInputElement} */ box) =>
      isBox(box) || (box.value.length < 2 && box.offsetWidth < 70 && /^(text|tel|number|password)$/.test(box.type));
    let boxes = [field];
    for (let outer = field.parentElement; outer && small(field); outer = outer.parentElement) {
      const all = [...outer.querySelectorAll("input")].filter((input) => input.offsetWidth);
      boxes = all.filter(small);
      if (boxes.length < all.length) {
        break;
      }
    }
    return boxes;
  }
  let draft = "";
  /** @param {Event} event */
  function onTyping(event) {
    const [field] = event.composedPath();
    if (event.isTrusted && isSecret(field)) {
      const boxes = boxesAround(field);
      const text = boxes.length > 3 ? boxes.map((box) => box.value).join("") : field.value;
      tell("typed", { text, draft: Math.abs(text.length - draft.length) === 1 ? draft : "" });
      draft = text;
      secrets.add(field);
    }
  }
  /** @param {Event} event */
  function onInput(event) {
    if (event.isTrusted) {
      lastInput = event.type;
      draft = event instanceof KeyboardEvent && !/^(Enter|Tab)$/.test(event.key) ? draft : ""; // it may be sent now
      person || tell("input");
    }
  }
  /** @param {PageTransitionEvent} event */
  function onShow({ persisted }) {
    if (persisted) {
      person = true; // unless a broker still answers
      tell("back");
    }
  }
  function listen() {
    for (const type of /** @type {const} */ (["copy", "cut", "paste"])) {
      addEventListener(type, onClipboard, true);
    }
    addEventListener("pointerdown", onInput, true);
    addEventListener("keydown", onInput, true);
    addEventListener("input", onTyping, true);
    addEventListener("pageshow", onShow, true);
  }
  listen();
  new MutationObserver(listen).observe(document, { childList: true }); // for document.open
  tell("here");

  const print = () => {
    dispatchEvent(new Event("beforeprint"));
    tell("asked", { text: "print" });
    dispatchEvent(new Event("afterprint"));
  };
  wrap(globalThis, "print", print);
  wrap(Document.prototype, "execCommand", (original, [name]) => (/^print$/i.test(name) ? print() : original()));
  if (!prompts) {
    return;
  }

  /** @type {(what: string) => Promise<never>} */
  const refuse = (what) => {
    tell("asked", { text: what });
    return Promise.reject(refusal());
  };
  /**
   * Stands in for a method that may ask for a permission. One that the person has settled is left to the browser.
   * @type {(name: string | ((args: any[]) => string), dismiss?: (args: any[]) => unknown) => StandIn}
   */
  const permission = (name, dismiss) => async (original, args) => {
    const asked = /** @type {PermissionName} */ (typeof name === "string" ? name : name(args));
    const status = await navigator.permissions.query({ name: asked }).catch(() => undefined);
    return status?.state === "prompt" ? refuse(asked).catch(dismiss && (() => dismiss(args))) : original();
  };
  const prototypeOf = (/** @type {string} */ name) => Reflect.get(globalThis, name)?.prototype;
  const undecided = (/** @type {any[]} */ [callback]) => {
    callback?.("default");
    return "default";
  };
  wrap(globalThis.Notification, "requestPermission", permission("notifications", undecided));
  wrap(prototypeOf("PushManager"), "subscribe", permission("notifications"));
  wrap(Navigator.prototype, "requestMIDIAccess", permission("midi"));
  wrap(Document.prototype, "requestStorageAccess", permission("storage-access"));
  wrap(globalThis, "queryLocalFonts", permission("local-fonts"));
  wrap(globalThis, "getScreenDetails", permission("window-management"));
  const device = (/** @type {any[]} */ [wanted]) => (wanted?.video ? "camera" : "microphone");
  wrap(prototypeOf("MediaDevices"), "getUserMedia", permission(device));
  const position = permission("geolocation", ([, fail]) =>
    fail?.({ code: 1, message: "User denied Geolocation", PERMISSION_DENIED: 1, POSITION_UNAVAILABLE: 2, TIMEOUT: 3 }),
  );
  wrap(Geolocation.prototype, "getCurrentPosition", (original, args) => void position(original, args));
  wrap(Geolocation.prototype, "watchPosition", (original, args) => {
    const id = original(); // which the page needs at once
    position(() => {}, [null, (/** @type {unknown} */ error) => stopWatching(id, args[1], error)]);
    return id;
  });
  /** @type {(id: number, fail: Function | undefined, error: unknown) => void} */
  const stopWatching = (id, fail, error) => {
    Geolocation.prototype.clearWatch.call(navigator.geolocation, id);
    fail?.(error);
  };

  /** Describes properties that a copy leaves out, so that a page which stores a handle does not throw. */
  const unlisted = (/** @type {object} */ members) =>
    Object.fromEntries(Object.entries(members).map(([name, value]) => [name, { value }]));
  /** @param {File} file */
  const handleOf = (file) =>
    Object.create(
      FileSystemFileHandle.prototype,
      unlisted({
        kind: "file",
        name: file.name,
        getFile: async () => file,
        /** @param {unknown} other */
        async isSameEntry(other) {
          return other === this;
        },
        queryPermission: async () => "granted",
        requestPermission: async () => "granted",
        // What the page writes is downloaded, so that it replaces no file.
        async createWritable({ keepExistingData = false } = {}) {
          let [content, at] = [keepExistingData ? file.slice() : new Blob(), 0];
          const cut = (/** @type {number} */ size) => [
            content.slice(0, size),
            new Uint8Array(Math.max(0, size - content.size)),
          ];
          const write = async (/** @type {any} */ chunk) => {
            const command =
              /^(write|seek|truncate)$/.test(chunk?.type) && !(chunk instanceof Blob) ? chunk : { data: chunk };
            const [data, from] = [new Blob([command.data ?? ""]), command.position ?? at];
            content = new Blob(
              command.type === "truncate" ? cut(command.size) : [...cut(from), data, content.slice(from + data.size)],
            );
            at = Math.min(from + data.size, content.size);
          };
          const close = () => {
            file = new File([content], file.name, { type: file.type });
            Object.assign(document.createElement("a"), {
              href: URL.createObjectURL(file),
              download: file.name,
            }).click();
          };
          return Object.assign(new WritableStream({ write, close }), {
            write,
            seek: (/** @type {number} */ position) => write({ type: "seek", position }),
            truncate: (/** @type {number} */ size) => write({ type: "truncate", size }),
          });
        },
      }),
    );
  // The system's pickers cannot be answered, so a file input asks in their place.
  const pick = ({ multiple = false } = {}) =>
    new Promise((resolve, reject) => {
      const input = Object.assign(document.createElement("input"), { type: "file", multiple });
      input.onchange = () => resolve([...(input.files ?? [])].map(handleOf));
      input.oncancel = () => reject(new DOMException("The user aborted a request.", "AbortError"));
      input.click();
    });
  wrap(globalThis, "showOpenFilePicker", afterGesture(pick));
  wrap(
    globalThis,
    "showSaveFilePicker",
    afterGesture((options) => handleOf(new File([], options?.suggestedName ?? "download"))),
  );
  wrap(globalThis, "showDirectoryPicker", () => refuse("folder"));

  // These show a box that takes the tab's input until it is answered.
  wrap(prototypeOf("MediaDevices"), "getDisplayMedia", () => refuse("screen"));
  wrap(Navigator.prototype, "share", () => refuse("share"));
  for (const api of ["Bluetooth", "USB", "HID", "Serial"]) {
    wrap(prototypeOf(api), api === "Serial" ? "requestPort" : "requestDevice", () => refuse("device"));
  }
  for (const name of ["get", "create"]) {
    wrap(prototypeOf("CredentialsContainer"), name, (original, [options]) =>
      options?.publicKey && options.mediation !== "conditional" ? read(name).then(original) : original(),
    );
  }
}
