/** All that the command takes from its process, so that tests can stand in for it. */
export interface System {
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly cwd: string;
  readonly stdin: Source;
  readonly stdout: Sink;
  readonly stderr: Sink;
  /** Aborted when the user wants the command to stop. */
  readonly signal: AbortSignal;
  /** Davit runs as an executable from `deno compile`, which can import files but no packages. */
  readonly isCompiled?: boolean;
  import(url: string): Promise<object>;
}

export interface Source {
  readonly isTerminal: boolean;
  /** Undefined at the end. */
  read(): Promise<Uint8Array | undefined>;
}

export interface Sink {
  readonly isTerminal: boolean;
  /** Writes all of it before it returns. Once the reader has gone, it does nothing. */
  write(data: string | Uint8Array): void;
  size(): { readonly columns: number; readonly rows: number };
}
