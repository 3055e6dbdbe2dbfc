/** What a front end provides so that a login can reach the person who runs JobNet. */
import type { OpenTerminal } from './login-terminal';

export interface Password {
  readonly username: string;
  readonly password: string;
}

export interface LoginConsole {
  /** Whether a login program may use the standard input and standard error of this process. */
  readonly isTerminal: boolean;
  /** Gets what a login program prints for a person, such as a device code, piece by piece as it comes. */
  show(text: string): void;
  /** Gives a login program a terminal of its own. */
  readonly openTerminal?: OpenTerminal | undefined;
  /** Learns that a program which may ask questions has failed with no terminal. */
  onTerminalMissed?(): void;
  /** Asks for a user name and a password, and says why. It gives nothing if the person declines. */
  readonly askForPassword?: ((reason: string, signal: AbortSignal) => Promise<Password | null>) | undefined;
}

export interface LoginOptions {
  readonly loginConsole?: LoginConsole | undefined;
  /** The limit, in seconds, on a program that gives no sign of waiting for a person. */
  readonly timeout?: number | undefined;
  readonly signal: AbortSignal;
}
