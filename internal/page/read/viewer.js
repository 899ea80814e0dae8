// Runs in the page of Chromium's PDF viewer, which alone has the bytes of the file that it shows.

/**
 * Returns the file in base 64, once it has loaded or failed to. It is empty if it is over a limit.
 * @param {number} limit in bytes
 */
export async function shownFile(limit) {
  const viewer = () => /** @type {any} */ (document.querySelector("pdf-viewer"));
  const waits = () => viewer()?.shadowRoot?.querySelector("viewer-password-dialog, viewer-error-dialog");
  while (viewer()?.loadProgress_ !== 100 && !waits()) {
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  const plugin = viewer().pluginController_;
  const blocks = [];
  let [offset, size, most] = [0, 1, 0];
  while (offset < size && size <= limit) {
    // At first it chooses the block's size itself.
    const { dataToSave, totalFileSize } = await plugin.getSaveDataBlock(
      "ORIGINAL",
      offset,
      Math.min(size - offset, most),
    );
    blocks.push(dataToSave);
    [offset, size, most] = [offset + (dataToSave.byteLength || Infinity), totalFileSize, most || dataToSave.byteLength];
  }
  plugin.releaseSaveInBlockBuffers();
  return /** @type {any} */ (await new Blob(offset === size ? blocks : []).bytes()).toBase64();
}
