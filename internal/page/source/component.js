// Runs in the page's own world, where a development build keeps what it knows of an element. It only reads.

/**
 * Returns its facts as JSON, and then the errors and functions whose places those name by their index.
 * @param {any} node
 */
export function componentsOf(node) {
  const MOST = 30;
  const element = node.nodeType === Node.ELEMENT_NODE ? node : (node.parentElement ?? node);
  /** @type {unknown[]} */
  const objects = [""];
  const keep = (/** @type {unknown} */ object) => (object ? objects.push(object) - 1 : 0);
  /** @type {object[]} */
  const uses = [];
  /** @type {{type: string, code: number, use: number}[]} */
  const handlers = [];
  const note = (/** @type {string} */ type, /** @type {unknown} */ given) => {
    for (const handler of [given].flat().filter((one) => typeof one === "function")) {
      handlers.push({ type: type.toLowerCase(), code: keep(handler), use: uses.length });
    }
  };
  const keys = Reflect.ownKeys(element);
  const under = (/** @type {string} */ start) => element[keys.find((key) => String(key).startsWith(start)) ?? ""];
  const baseName = (/** @type {unknown} */ file) => /([^/\\]+)\.\w+$/.exec(String(file))?.[1];

  const noteProps = (/** @type {object | undefined} */ props) => {
    for (const [key, given] of Object.entries(props ?? {})) {
      /^on[A-Z]/.test(key) && !key.startsWith("onUpdate:") && note(key.slice(2), given);
    }
  };
  noteProps(under("__reactProps$") ?? element.__vnode?.props);
  if (element.__svelte_meta) {
    for (const key of keys) {
      /^__[a-z]+$/.test(String(key)) && note(String(key).slice(2), [element[key]].flat()[0]);
    }
    for (const [type, given] of Object.entries(under("Symbol(events)") ?? {})) {
      note(type, given);
    }
  }

  const codeOf = (/** @type {any} */ fiber) => fiber?.type?.render ?? fiber?.type?.type ?? fiber?.type;
  const nameOf = (/** @type {any} */ fiber) => fiber?.type?.displayName ?? codeOf(fiber)?.name ?? fiber?.name;
  // React has the place of each tag: as its compiler wrote it, or in an error that was made there.
  for (let at = under("__reactFiber$"); at && uses.length < MOST; at = at._debugOwner ?? at.owner) {
    uses.length && noteProps(at.memoizedProps);
    const owner = at._debugOwner ?? at.owner;
    // A fiber keeps the place at which it was first made. Its parent has the tag as it was last rendered.
    const rendered = [at.return, at.return?.alternate].flatMap((parent) => [parent?.memoizedProps?.children].flat(3));
    const props = uses.length ? at.memoizedProps : under("__reactProps$");
    const tag = props && rendered.find((child) => child?.props === props);
    const { fileName: file, lineNumber: line, columnNumber: column } = tag?._source ?? at._debugSource ?? {};
    const error = keep(tag?._debugStack ?? at._debugStack ?? at.debugStack);
    const [host, as] = typeof at.type === "string" ? [at.type] : [undefined, nameOf(at)];
    (file || error) &&
      uses.push({ name: nameOf(owner), file, line, column, error, host, as, code: file ? keep(codeOf(owner)) : 0 });
  }
  // Vue has only the file of the template.
  for (let at = element.__vnode; at?.ctx && uses.length < MOST; at = at.ctx.vnode) {
    uses.length && noteProps(at.props);
    const { __file: file, __name, name = __name ?? baseName(file) } = at.ctx.type;
    const tag =
      at === element.__vnode ? element.localName : (at.type.__name ?? at.type.name ?? baseName(at.type.__file));
    file && uses.push({ name, file, tag, given: Object.keys(at.ctx.attrs ?? {}) });
  }
  for (let at = element.__svelte_meta; at && uses.length < MOST; at = at.parent) {
    const { file, line } = at.loc ?? at;
    (at.loc || at.type === "component") && uses.push({ name: baseName(file), file, line });
  }
  objects[0] = JSON.stringify({ uses, handlers });
  return objects;
}
