import type { PublicKey } from "./known_hosts.ts";

/** A two-way stream of bytes inside a connection. */
export interface Channel {
  readonly output: ReadableStream<Uint8Array>;
  /** Resolves when there is room for more. What is written after the far end has closed is dropped. */
  write(chunk: Uint8Array): Promise<void>;
  endInput(): void;
  /** Lets go of the channel, finished or not. */
  close(): void;
}

/** A running command. */
export interface Session extends Channel {
  readonly errors: ReadableStream<Uint8Array>;
  /** Rejects if the link was lost before the command's status came. */
  readonly exit: Promise<number>;
}

/** What ssh2 and the system's ssh each provide. Queues, retries and timeouts are built once, on top of it. */
export interface Connection {
  /** Absent if a certificate authority vouched for the host. */
  readonly hostKey?: PublicKey;
  /** Where there is no `hostKey`: the fingerprint of the key that was vouched for. */
  readonly certified?: string;
  /** Aborted, with an `SshError`, once the connection is of no more use. */
  readonly ended: AbortSignal;
  start(command: string, signal: AbortSignal): Promise<Session>;
  /** Joins this process's terminal to a remote one. */
  attach(command: string | undefined, signal: AbortSignal): Promise<number>;
  /** Has the host connect to another. */
  forward(host: string, port: number, signal: AbortSignal): Promise<Channel>;
  /** Resolves when all its sockets, processes and files are gone. May be called many times. */
  close(reason: Error): Promise<void>;
}
