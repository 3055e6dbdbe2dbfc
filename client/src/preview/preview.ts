import { isDeepStrictEqual } from 'node:util';
import { commands, workspace, type TextEditor } from 'vscode';
import type { Preview, Variant } from '../../../server/src/features/preview/view';
import {
  EDGE_FIXES_REQUEST,
  PREVIEW_REQUEST,
  type EdgeFix,
  type FocusParams,
  type PreviewResult,
} from '../../../server/src/lsp/preview-protocol';
import { GENERATE_COMMAND, TARGETS_REQUEST, type TargetInfo } from '../../../server/src/lsp/protocol';
import type { FeatureContext } from '../feature';
import { isEditable } from '../files';
import { cursorOf, pickTarget } from '../targets';
import { exportMermaid, exportSvg } from './exports';
import type { PreviewScreen, Screen } from './messages';
import { Panel, type PanelAction } from './panel';
import { reveal, wasRevealed } from './reveal';

const NOTICES = {
  indexing: 'JobNet is reading the manifests…',
  empty: 'Nothing to show yet. Put the cursor in a job, a workload or a network policy.',
};

/** The preview panel, and which job it is about. */
export class PolicyPreview {
  readonly panel: Panel;
  private focus: FocusParams = {};
  private variant: Variant = 'written';

  constructor(private readonly context: FeatureContext) {
    this.panel = new Panel(context.extension, {
      viewType: 'jobnet.preview',
      title: 'Network Policies',
      load: () => this.load(),
      act: (action) => this.act(action),
    });
  }

  /** @param target The id of a job. Without one, the cursor decides. */
  open(target?: string): void {
    const cursor = target === undefined ? cursorOf(this.context.client) : undefined;
    this.focus = { cursor, current: target ?? this.focus.current };
    this.variant = 'written';
    this.panel.open();
  }

  follow(editor: TextEditor | undefined): void {
    if (!editor || !isEditable(editor.document.uri)) return;
    const cursor = wasRevealed(editor) ? undefined : cursorOf(this.context.client);
    this.focus = { ...this.focus, cursor };
    if (cursor) this.panel.refresh();
  }

  private async load(): Promise<Screen> {
    const { focus, variant } = this;
    const preview = await this.context.client.sendRequest<PreviewResult>(PREVIEW_REQUEST, { ...focus, variant });
    if (typeof preview === 'string') return { kind: 'notice', text: NOTICES[preview] };
    // The user may have picked another job in the meantime.
    if (this.focus.current === focus.current) this.focus = { ...this.focus, current: preview.target };
    const fixes = keptFixes(this.panel.screen, preview);
    return { kind: 'preview', preview, variant: preview.generatedYaml === '' ? 'written' : variant, fixes };
  }

  private async act(action: PanelAction): Promise<void> {
    const { screen } = this.panel;
    if (screen.kind !== 'preview') return;
    switch (action.type) {
      case 'variant':
        this.variant = action.variant;
        this.panel.refresh();
        return;
      case 'pick':
        return this.pick();
      case 'save':
        return commands.executeCommand<undefined>(GENERATE_COMMAND, screen.preview.target);
      case 'exportSvg':
        return exportSvg(screen.preview);
      case 'exportMermaid':
        return exportMermaid(screen.preview);
      case 'findFixes':
        return this.findFixes(screen, action.edge);
      case 'applyFix':
        return this.applyFix(screen, action.edge, action.title);
      default:
        return;
    }
  }

  private async pick(): Promise<void> {
    const targets = await this.context.client.sendRequest<TargetInfo[]>(TARGETS_REQUEST, {});
    const current = await pickTarget(targets, 'Preview Network Policies');
    if (current === undefined) return;
    this.focus = { current };
    this.panel.refresh();
  }

  private async findFixes(screen: PreviewScreen, edge: string): Promise<void> {
    const titles = (await this.prove(screen, edge)).map(({ title }) => title);
    const now = this.panel.screen;
    if (now.kind === 'preview') this.panel.show({ ...now, fixes: { edge, titles } });
  }

  /** The fix is proved again, because its edit only fits the text that it was made for. */
  private async applyFix(screen: PreviewScreen, edge: string, title: string): Promise<void> {
    const fix = (await this.prove(screen, edge)).find((each) => each.title === title);
    if (!fix) throw new Error('The files have changed, and that fix no longer applies.');
    const edit = await this.context.client.protocol2CodeConverter.asWorkspaceEdit(fix.edit);
    const [uri, [first] = []] = edit.entries()[0] ?? [];
    this.focus = { current: screen.preview.target };
    if (!(await workspace.applyEdit(edit))) throw new Error('The editor refused the edit.');
    if (uri && first) await reveal(uri, { start: first.range.start, end: first.range.start }, this.panel.otherColumn);
  }

  private prove({ preview }: PreviewScreen, edge: string): Promise<EdgeFix[]> {
    return this.context.client.sendRequest<EdgeFix[]>(EDGE_FIXES_REQUEST, { target: preview.target, edge });
  }
}

/** Merely opening a file refreshes the preview, so fixes stay on offer while their edge is the same. */
function keptFixes(before: Screen, now: Preview): PreviewScreen['fixes'] {
  if (before.kind !== 'preview') return undefined;
  const edgeIn = ({ graph }: Preview): unknown => graph.edges.find(({ id }) => id === before.fixes?.edge);
  return isDeepStrictEqual(edgeIn(before.preview), edgeIn(now)) ? before.fixes : undefined;
}
