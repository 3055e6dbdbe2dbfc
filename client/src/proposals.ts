import { posix } from 'node:path';
import { commands, Disposable, TabInputTextDiff, Uri, ViewColumn, window, workspace } from 'vscode';
import { registerCommand } from './messages';

const SCHEME = 'jobnet-proposal';
const ACCEPT_COMMAND = 'jobnet.acceptProposal';

interface Proposal {
  readonly text: string;
  readonly accept: () => Promise<void>;
}

/** Shows a change to a file as a diff, and makes it only when the user says so. */
export class Proposals extends Disposable {
  private readonly open = new Map<string, Proposal>();
  private count = 0;

  constructor() {
    super(() => registrations.forEach((each) => void each.dispose()));
    const registrations = [
      workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: ({ query }) => this.open.get(query)?.text,
      }),
      registerCommand(ACCEPT_COMMAND, 'JobNet could not apply the change', (uri) =>
        this.accept(uri instanceof Uri ? uri : window.activeTextEditor?.document.uri),
      ),
    ];
  }

  /** Returns what stands for the proposal. */
  async show(file: Uri, proposal: Proposal): Promise<Uri> {
    const uri = file.with({ scheme: SCHEME, query: String(++this.count) });
    this.open.set(uri.query, proposal);
    const title = `${posix.basename(file.path)} ↔ Generated`;
    await commands.executeCommand('vscode.diff', file, uri, title, { viewColumn: ViewColumn.Active, preview: false });
    return uri;
  }

  async accept(uri: Uri | undefined): Promise<void> {
    if (uri?.scheme !== SCHEME) return;
    const proposal = this.open.get(uri.query);
    await this.close(uri);
    await proposal?.accept();
  }

  async close(uri: Uri): Promise<void> {
    this.open.delete(uri.query);
    const tabs = window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(({ input }) => input instanceof TabInputTextDiff && input.modified.toString() === uri.toString());
    await window.tabGroups.close(tabs);
  }
}
