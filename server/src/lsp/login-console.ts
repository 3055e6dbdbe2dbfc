import {
  CancellationTokenSource,
  MessageType,
  ShowMessageNotification,
  type Connection,
  type ProgressToken,
  type WorkDoneProgressReporter,
} from 'vscode-languageserver';
import type { LoginConsole } from '../sources/cluster/login-console';
import { PASSWORD_REQUEST, TERMINAL_REQUEST, type ConnectParams } from './cluster-protocol';

/** Shows what a login program prints. The server has no terminal, so the client opens one, or asks for a password. */
export class EditorLoginConsole implements LoginConsole {
  readonly isTerminal = false;
  readonly openTerminal: LoginConsole['openTerminal'];
  readonly askForPassword: LoginConsole['askForPassword'];
  mayRetryInTerminal = false;
  private readonly token: ProgressToken | undefined;
  private printed = '';
  private progress: WorkDoneProgressReporter | undefined;

  constructor(
    private readonly connection: Connection,
    { workDoneToken, useTerminal, mayAskForPassword }: ConnectParams,
  ) {
    this.token = workDoneToken;
    if (useTerminal) this.openTerminal = (shell, signal) => this.askClient(TERMINAL_REQUEST, shell, signal);
    if (mayAskForPassword)
      this.askForPassword = (reason, signal) => this.askClient(PASSWORD_REQUEST, { reason }, signal);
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

  private askClient<Result>(method: string, params: object, signal: AbortSignal): Promise<Result> {
    const source = new CancellationTokenSource();
    signal.addEventListener('abort', () => source.cancel());
    return this.connection.sendRequest(method, params, source.token);
  }
}
