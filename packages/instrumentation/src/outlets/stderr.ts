const ignore = (): void => {};

/**
 * Writes to the host's stderr in order, however slowly that is read, and returns how many bytes are
 * still waiting. A closed pipe costs only the text.
 */
export function queueStderr(data: string | Uint8Array, written: () => void = ignore): number {
  const { stderr } = process;
  stderr.write(data, (error) => {
    if (error && stderr.listenerCount("error") === 0) stderr.once("error", ignore);
    written();
  });
  return stderr.writableLength;
}
