import { EventEmitter, Uri, ViewColumn, window, workspace, type TextDocumentContentProvider } from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import { CLUSTER_DOCUMENT_REQUEST, CLUSTER_SCHEME } from '../../server/src/lsp/cluster-protocol';
import { isLivePath, isUntitledPath, LIVE_PREFIX, UNTITLED_PREFIX } from '../../server/src/manifests/source-file';

const COMPARISON = Uri.from({ scheme: CLUSTER_SCHEME, path: '/Comparison with Cluster.txt' });
const GONE = '# JobNet is not connected to a cluster that has this object.\n';

/** The URI for a path as the analysis knows it, which may be that of a live object or an untitled document. */
export function toUri(path: string): Uri {
  if (isUntitledPath(path)) return Uri.from({ scheme: 'untitled', path: path.slice(UNTITLED_PREFIX.length) });
  return isLivePath(path)
    ? Uri.from({ scheme: CLUSTER_SCHEME, path: `/${path.slice(LIVE_PREFIX.length)}` })
    : Uri.file(path);
}

/** Live objects and the latest comparison, as read-only documents. */
export class ClusterDocuments implements TextDocumentContentProvider {
  private readonly changes = new EventEmitter<Uri>();
  readonly onDidChange = this.changes.event;
  private comparison = '';

  constructor(private readonly client: LanguageClient) {}

  async provideTextDocumentContent(uri: Uri): Promise<string> {
    if (uri.path === COMPARISON.path) return this.comparison;
    return (await this.client.sendRequest<string | null>(CLUSTER_DOCUMENT_REQUEST, { uri: uri.toString() })) ?? GONE;
  }

  refresh(): void {
    for (const { uri } of workspace.textDocuments) if (uri.scheme === CLUSTER_SCHEME) this.changes.fire(uri);
  }

  async showComparison(text: string): Promise<void> {
    this.comparison = text;
    this.changes.fire(COMPARISON);
    await window.showTextDocument(COMPARISON, { viewColumn: ViewColumn.Beside, preview: false });
  }
}
