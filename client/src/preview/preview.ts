import { isDeepStrictEqual } from 'node:util';
import { commands, window, workspace, type TextEditor } from 'vscode';
import type { OpenedFolds, Preview, RegionChoice, Topic, Variant } from '../../../server/src/features/preview/view';
import {
  EDGE_FIXES_REQUEST,
  OVERVIEW_REQUEST,
  PREVIEW_REQUEST,
  REGIONS_REQUEST,
  type EdgeFix,
  type FocusParams,
  type OverviewParams,
  type OverviewResult,
  type PreviewResult,
} from '../../../server/src/lsp/preview-protocol';
import {
  CHOOSE_ENVIRONMENT_REQUEST,
  GENERATE_COMMAND,
  TARGETS_REQUEST,
  type TargetInfo,
} from '../../../server/src/lsp/protocol';
import type { FeatureContext } from '../feature';
import { isEditable } from '../files';
import { showInformation, withoutIcons } from '../messages';
import { findCursor } from '../targets';
import { exportMermaid, exportSvg } from './exports';
import { getContent, isGraphScreen, type PreviewScreen, type Screen } from './messages';
import { Panel, type PanelAction } from './panel';
import { revealPlace, wasRevealed } from './reveal';

const NOTICES = {
  indexing: 'JobNet is reading the manifests…',
  empty: 'Nothing to show yet. Put the cursor in a job, a workload or a network policy.',
};

/** The preview panel, and which job or region it is about. */
export class PolicyPreview {
  readonly panel: Panel;
  private focus: FocusParams = {};
  /** Set while the panel shows an overview, which does not follow the cursor. */
  private region: OverviewParams | undefined;
  private opened: OpenedFolds = {};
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
    const cursor = target === undefined ? findCursor(this.context.client) : undefined;
    this.showJob({ cursor, current: target ?? this.focus.current });
  }

  openAllNamespaces(): void {
    this.showRegion({ cursor: findCursor(this.context.client) });
  }

  /** Opens the namespace of the object at the cursor, or else asks the user for one. */
  async openNamespace(): Promise<void> {
    const choices = (await this.listRegions()).filter(({ region }) => region.namespace !== undefined);
    const chosen = choices.find(({ atCursor }) => atCursor) ?? (await pickChoice(choices, 'Choose a namespace'));
    if (chosen) this.showRegion(chosen.region);
  }

  follow(editor: TextEditor | undefined): void {
    if (this.region || !editor || !isEditable(editor.document.uri)) return;
    const cursor = wasRevealed(editor) ? undefined : findCursor(this.context.client);
    this.focus = { ...this.focus, cursor };
    if (cursor) this.panel.refresh();
  }

  private showJob(focus: FocusParams): void {
    [this.focus, this.region, this.opened, this.variant] = [focus, undefined, {}, 'written'];
    this.panel.open();
  }

  private showRegion(region: OverviewParams): void {
    [this.region, this.opened] = [region, {}];
    this.panel.open();
  }

  private load(): Promise<Screen> {
    return this.region ? this.loadOverview(this.region) : this.loadJob();
  }

  private async loadJob(): Promise<Screen> {
    const { focus, variant, opened } = this;
    const preview = await this.context.client.sendRequest<PreviewResult>(PREVIEW_REQUEST, {
      ...focus,
      variant,
      opened,
    });
    if (typeof preview === 'string') return { kind: 'notice', text: NOTICES[preview] };
    // The user may have picked something else in the meantime.
    if (this.focus.current === focus.current && focus.current !== preview.target && !this.region)
      [this.focus, this.opened] = [{ ...this.focus, current: preview.target }, {}];
    return {
      kind: 'preview',
      preview,
      variant: preview.generatedYaml === '' ? 'written' : variant,
      fixes: keepFixes(this.panel.screen, preview),
      hasOpenedFolds: Object.keys(this.opened).length > 0,
    };
  }

  private async loadOverview(region: OverviewParams): Promise<Screen> {
    const { opened } = this;
    const overview = await this.context.client.sendRequest<OverviewResult>(OVERVIEW_REQUEST, { ...region, opened });
    if (typeof overview === 'string') return { kind: 'notice', text: NOTICES[overview] };
    if (this.region === region) this.region = overview.region;
    return { kind: 'overview', overview, hasOpenedFolds: Object.keys(opened).length > 0 };
  }

  private async act(action: PanelAction): Promise<void> {
    const { screen } = this.panel;
    if (!isGraphScreen(screen)) return;
    switch (action.type) {
      case 'pick':
        return this.pick();
      case 'go':
        return this.go(action.topic);
      case 'openFold':
      case 'closeFolds':
        this.opened = 'opens' in action ? { ...this.opened, ...action.opens } : {};
        this.panel.refresh();
        return;
      case 'exportSvg':
        return exportSvg(getContent(screen));
      case 'exportMermaid':
        return exportMermaid(getContent(screen));
      default:
        if (screen.kind === 'preview') await this.actOnJob(action, screen);
    }
  }

  private async actOnJob(action: PanelAction, screen: PreviewScreen): Promise<void> {
    switch (action.type) {
      case 'variant':
        this.variant = action.variant;
        this.panel.refresh();
        return;
      case 'save':
        return commands.executeCommand<undefined>(GENERATE_COMMAND, screen.preview.target);
      case 'findFixes':
        return this.findFixes(screen, action.edge);
      case 'applyFix':
        return this.applyFix(screen, action.edge, action.title);
      default:
        return;
    }
  }

  private async go({ target, ...region }: Topic): Promise<void> {
    if (target === undefined) {
      this.showRegion(region);
      return;
    }
    // Several environments may hold a loose job, and its graph has to agree with the overview that led to it.
    await this.context.client.sendRequest(CHOOSE_ENVIRONMENT_REQUEST, { name: region.environment });
    this.showJob({ current: target });
  }

  private async pick(): Promise<void> {
    const targets = await this.context.client.sendRequest<TargetInfo[]>(TARGETS_REQUEST, {});
    const regions = await this.listRegions();
    const choices = this.region ? [...regions, ...targets] : [...targets, ...regions];
    const chosen = await pickChoice(choices, 'Choose a job, a webhook server or a namespace');
    if (!chosen) return;
    if ('region' in chosen) this.showRegion(chosen.region);
    else this.showJob({ current: chosen.id });
  }

  private listRegions(): Promise<RegionChoice[]> {
    const { client } = this.context;
    return client.sendRequest<RegionChoice[]>(REGIONS_REQUEST, { cursor: findCursor(client) });
  }

  private async findFixes(screen: PreviewScreen, edge: string): Promise<void> {
    const titles = (await this.prove(screen, edge)).map(({ title }) => title);
    const now = this.panel.screen;
    if (now.kind === 'preview') this.panel.show({ ...now, fixes: { edge, titles } });
  }

  /** Applies a fix after proving it again, because its edit only fits the text that it was made for. */
  private async applyFix(screen: PreviewScreen, edge: string, title: string): Promise<void> {
    const fix = (await this.prove(screen, edge)).find((each) => each.title === title);
    if (!fix) throw new Error('The files have changed, and that fix no longer applies.');
    const edit = await this.context.client.protocol2CodeConverter.asWorkspaceEdit(fix.edit);
    const [uri, [first] = []] = edit.entries()[0] ?? [];
    this.focus = { current: screen.preview.target };
    if (!(await workspace.applyEdit(edit))) throw new Error('The editor refused the edit.');
    if (uri && first)
      await revealPlace(uri, { start: first.range.start, end: first.range.start }, this.panel.otherColumn);
  }

  private prove({ preview }: PreviewScreen, edge: string): Promise<EdgeFix[]> {
    return this.context.client.sendRequest<EdgeFix[]>(EDGE_FIXES_REQUEST, {
      target: preview.target,
      edge,
      opened: this.opened,
    });
  }
}

async function pickChoice<Choice extends RegionChoice | TargetInfo>(
  choices: readonly Choice[],
  placeHolder: string,
): Promise<Choice | undefined> {
  if (choices.length === 0) {
    showInformation('JobNet found no workload or policy in this workspace.');
    return undefined;
  }
  const items = choices.map((choice) => ({
    choice,
    label: withoutIcons(choice.label),
    description: withoutIcons(choice.description),
  }));
  return (
    await window.showQuickPick(items, { title: 'Preview Network Policies', placeHolder, matchOnDescription: true })
  )?.choice;
}

/** The fixes that stay on offer because their edge is the same. Merely opening a file refreshes the preview. */
function keepFixes(before: Screen, now: Preview): PreviewScreen['fixes'] {
  if (before.kind !== 'preview') return undefined;
  const edgeIn = ({ graph }: Preview): unknown => graph.edges.find(({ id }) => id === before.fixes?.edge);
  return isDeepStrictEqual(edgeIn(before.preview), edgeIn(now)) ? before.fixes : undefined;
}
