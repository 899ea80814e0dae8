// The functions that Go calls. Each has a typed twin in a helpers.go.
export { begin, finish } from "./action.js";
export { closeBanner, showBanner } from "./banner.js";
export { isLarge, prepareChanges, prepareDocument } from "./changes.js";
export { delay, firstPaint, nextFrame } from "./clock.js";
export { awaitCommit, endCommit } from "./commit.js";
export { revealDocument } from "./content.js";
export { focusIn, sizeOf } from "./dom.js";
export { noteNeighbour, overshoot, restingPlace, whereabouts } from "./drag.js";
export { blurIfScriptless, copyOut, copySelection, pasteIn } from "./editors.js";
export { shownEntries } from "./entries.js";
export { fateOf, holdBackForms, watch } from "./events.js";
export { hideFaded, showFaded } from "./fading.js";
export {
  boxesOfField,
  conditionOf,
  controlIn,
  editorFor,
  enterSecret,
  fieldForSecret,
  prepareFill,
  readField,
  readFocused,
  readRange,
  sectionsOf,
  takeFocus,
} from "./fields.js";
export { dropChangedPage, fileInputOf, readFiles, sizeOfSpareFile, spareFileInput, watchDrop } from "./files.js";
export { explain } from "./hints.js";
export { identify, selectorOf } from "./identify.js";
export { layoutFaults, scrollBack } from "./layout.js";
export {
  clearerOf,
  dropFocus,
  expanderAt,
  openerOf,
  optionAt,
  readList,
  regainFocus,
  turnList,
} from "./options.js";
export { devIdOf, markupOf, outlineOf } from "./outline.js";
export { closePicker, takePicks } from "./picker.js";
export {
  boxIfInFrame,
  boxInParent,
  boxOf,
  exposedBox,
  pageMeasures,
  paneIn,
  paneOfFrame,
  pictureScale,
  shrink,
  uncoveredBox,
  viewportCorner,
} from "./picture.js";
export { aim, awaitLanding, endGuard, guardMenu, menuWasOffered, prepareClick, throughFrame } from "./pointer.js";
export { endOfRange, showsPicker } from "./popup.js";
export { itemNow } from "./reuse.js";
export { afterWheel, scrollFrom, scrollPage, watchWheel } from "./scroll.js";
export { prepareSearch } from "./search.js";
export { isSecret } from "./secrets.js";
export { glance, isSelector, matching } from "./selector.js";
export { fetchOwnFile, fetchText, hasServiceWorker, resolveRegion, scrollOffset, viewportSize } from "./setting.js";
export { awaitStir, settle } from "./settle.js";
export { isTransparent } from "./sight.js";
export { hasPageTools, setStored, stored } from "./stored.js";
export { closeTable, nextRows, openTable } from "./table.js";
export {
  answerControl,
  describeChooser,
  describeFocus,
  describeViewport,
  failedForLogin,
  isPopupOpen,
  selectedText,
} from "./takeover.js";
export { holdsText } from "./text.js";
export { endReading } from "./tree.js";
export { partialLists } from "./undrawn.js";
