import { randomUUID } from 'node:crypto';
import { Uri, ViewColumn, window, type ExtensionContext, type Webview, type WebviewPanel } from 'vscode';
import { describeError } from '../../../server/src/util/words';
import { toUri } from '../cluster-documents';
import { runReportingFailure } from '../messages';
import { findOfferedPlace, parseAction, type PageAction, type Screen } from './messages';
import { revealPlace } from './reveal';

const COLUMNS = [ViewColumn.One, ViewColumn.Two, ViewColumn.Three, ViewColumn.Four, ViewColumn.Five];
const LOADING: Screen = { kind: 'notice', text: 'Loading…' };

export type PanelAction = Exclude<PageAction, { type: 'ready' | 'reveal' }>;

export interface PanelOptions {
  readonly viewType: string;
  readonly title: string;
  /** Where the panel opens. By default, beside the file that is being edited. */
  readonly column?: ViewColumn;
  /** Asks the server what to show now. */
  readonly load: () => Promise<Screen>;
  readonly act?: (action: PanelAction) => Promise<void>;
}

/** A webview beside the editor, opened on demand, that shows one `Screen` at a time. */
export class Panel {
  screen: Screen = LOADING;
  private panel: WebviewPanel | undefined;
  private isLoading = false;
  private isOutdated = false;

  constructor(
    private readonly extension: ExtensionContext,
    private readonly options: PanelOptions,
  ) {}

  open(): void {
    this.reveal();
    this.refresh();
  }

  /** Brings the panel to the front with the screen that it has. */
  reveal(): void {
    if (this.panel) this.panel.reveal(undefined, false);
    else this.adopt(this.create());
  }

  /** Takes over a panel that the editor brought back after a reload. */
  restore(panel: WebviewPanel): void {
    if (this.panel) return void panel.dispose();
    this.adopt(panel);
    this.refresh();
  }

  /** Undefined while the panel is closed. */
  get column(): ViewColumn | undefined {
    return this.panel?.viewColumn;
  }

  /** Loads the screen again. One request is under way at a time, and a hidden panel sends none. */
  refresh(): void {
    this.isOutdated = true;
    if (this.isLoading || !this.panel?.visible) return;
    this.isOutdated = false;
    this.isLoading = true;
    void this.options
      .load()
      .catch((error: unknown): Screen => ({ kind: 'notice', text: describeError(error) }))
      .then((screen) => {
        this.isLoading = false;
        this.show(screen);
        if (this.isOutdated) this.refresh();
      });
  }

  show(screen: Screen): void {
    this.screen = screen;
    void this.panel?.webview.postMessage(screen);
  }

  /** Where files open, so that they do not cover the panel. */
  get otherColumn(): ViewColumn {
    const others = [...window.visibleTextEditors, ...window.tabGroups.all];
    const other = others.find(({ viewColumn }) => viewColumn !== undefined && viewColumn !== this.panel?.viewColumn);
    return other?.viewColumn ?? ViewColumn.Beside;
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private create(): WebviewPanel {
    const { viewType, title } = this.options;
    // The walkthrough runs the command from a column of its own, and the panel must not cover the file next to it.
    const source = window.activeTextEditor ? undefined : window.visibleTextEditors[0]?.viewColumn;
    const column = this.options.column ?? (source && COLUMNS[COLUMNS.indexOf(source) + 1]) ?? ViewColumn.Beside;
    return window.createWebviewPanel(viewType, title, column, { enableScripts: true });
  }

  private adopt(panel: WebviewPanel): void {
    const root = this.extension.extensionUri;
    const localResourceRoots = ['dist', 'media'].map((folder) => Uri.joinPath(root, folder));
    this.panel = panel;
    panel.webview.options = { enableScripts: true, localResourceRoots };
    panel.iconPath = Uri.joinPath(root, 'media/icon.png');
    panel.webview.onDidReceiveMessage((message: unknown) => {
      const action = parseAction(message);
      if (action) void runReportingFailure('JobNet could not do that', () => this.receive(action));
    });
    panel.onDidChangeViewState(() => this.isOutdated && this.refresh());
    panel.onDidDispose(() => {
      this.panel = undefined;
      this.screen = LOADING;
    });
    panel.webview.html = renderPage(panel.webview, root);
  }

  private async receive(action: PageAction): Promise<void> {
    if (action.type === 'ready') {
      this.show(this.screen);
    } else if (action.type === 'reveal') {
      const place = findOfferedPlace(this.screen, action);
      if (place) await revealPlace(toUri(place.path), place.range, this.otherColumn);
    } else {
      await this.options.act?.(action);
    }
  }
}

/**
 * The HTML page, with no text from the workspace. Trusted Types make the browser refuse markup that a script writes.
 */
function renderPage(webview: Webview, root: Uri): string {
  const nonce = randomUUID();
  const address = (file: string): string => webview.asWebviewUri(Uri.joinPath(root, file)).toString();
  const policy = [
    "default-src 'none'",
    `style-src 'nonce-${nonce}'`,
    `script-src 'nonce-${nonce}'`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>JobNet</title>
    <link rel="stylesheet" nonce="${nonce}" href="${address('media/preview.css')}">
  </head>
  <body><script nonce="${nonce}" src="${address('dist/webview.js')}"></script></body>
</html>`;
}
