import {
  CancellationTokenSource,
  MessageType,
  ShowMessageNotification,
  type Connection,
  type ProgressToken,
  type WorkDoneProgressReporter,
} from 'vscode-languageserver';
import type { LoginConsole } from '../sources/cluster/login-program';
import type { OpenTerminal } from '../sources/cluster/login-terminal';
import { TERMINAL_REQUEST, type ConnectParams, type TerminalParams } from './cluster-protocol';

/** Shows what a login program prints. The server has no terminal, so the program only gets one from the client. */
export class EditorLoginConsole implements LoginConsole {
  readonly isTerminal = false;
  readonly openTerminal: OpenTerminal | undefined;
  mayRetryInTerminal = false;
  private readonly token: ProgressToken | undefined;
  private printed = '';
  private progress: WorkDoneProgressReporter | undefined;

  constructor(
    private readonly connection: Connection,
    { workDoneToken, useTerminal }: ConnectParams,
  ) {
    this.token = workDoneToken;
    this.openTerminal = useTerminal ? this.requestTerminal.bind(this) : undefined;
  }

  show(text: string): void {
    const { window } = this.connection;
    this.printed += text;
    if (text.trim() === '') return;
    // All that was printed is repeated, since an address and its code may come apart.
    const message = this.printed.trim();
    if (this.token === undefined) {
      void this.connection.sendNotification(ShowMessageNotification.type, { type: MessageType.Warning, message });
    } else if (this.progress) {
      this.progress.report(message);
    } else {
      this.progress = window.attachWorkDoneProgress(this.token);
      this.progress.begin('Logging in', undefined, message);
    }
  }

  onTerminalMissed(): void {
    this.mayRetryInTerminal = true;
  }

  close(): void {
    this.progress?.done();
  }

  private async requestTerminal(shell: TerminalParams, signal: AbortSignal): Promise<void> {
    const source = new CancellationTokenSource();
    signal.addEventListener('abort', () => source.cancel());
    await this.connection.sendRequest(TERMINAL_REQUEST, shell, source.token);
  }
}
