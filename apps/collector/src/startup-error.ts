/** The collector could not start. The message is one line that names the cause and the cure. */
export class StartupError extends Error {
  override readonly name = "StartupError";
}

/** Another process has the embedded database open. */
export class FolderInUse extends StartupError {}
