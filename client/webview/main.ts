/** Runs in the webview: draws the screen that the extension sends, and sends back what the user does. */
import { element, type Markup } from '../src/preview/drawing/markup';
import { getContent, isGraphScreen, type PageAction, type Screen } from '../src/preview/messages';
import type { Command, ViewState } from './controls';
import { focusKey, renderMarkup } from './dom';
import { mayHaveFixes, renderExplanationPage } from './explanation';
import { findSelectedEdge } from './graph';
import { ARROW_KEYS, findNeighbour, ZOOM_KEYS } from './keyboard';
import { renderOverviewPage } from './overview';
import { renderPreviewPage } from './preview';
import { renderReviewPage } from './review';
import { attachViewport, panViewport, resetViewport, revealInViewport, zoomViewport } from './viewport';

declare function acquireVsCodeApi(): {
  postMessage(action: PageAction): void;
  getState(): ViewState | undefined;
  setState(state: ViewState): void;
};

/** The commands that are answered with a new screen, which may take a second in a large workspace. */
const SLOW_COMMANDS: readonly Command['type'][] = ['go', 'openFold', 'closeFolds', 'variant'];

const editor = acquireVsCodeApi();
let screen: Screen = { kind: 'notice', text: '' };
let view: ViewState = { tab: 'graph', ...editor.getState(), proving: undefined };

function renderPage(): Markup {
  if (screen.kind === 'preview') return renderPreviewPage(screen, view);
  if (screen.kind === 'overview') return renderOverviewPage(screen, view);
  if (screen.kind === 'review') return renderReviewPage(screen);
  if (screen.kind === 'explanation') return renderExplanationPage(screen.connection);
  return element('p', { class: 'notice', role: 'status' }, screen.text);
}

function updateState(change: Partial<ViewState> = {}): void {
  view = { ...view, ...change };
  editor.setState(view);
  renderMarkup(renderPage());
  attachViewport();
}

function receiveScreen(next: Screen): void {
  document.body.ariaBusy = 'false';
  // Most moves of the cursor change nothing, and a redraw would disturb a screen reader.
  if (JSON.stringify(next) === JSON.stringify(screen) && view.proving === undefined) return;
  const [before, now] = [identifyTopic(screen), identifyTopic(next)];
  const hadFocus = document.activeElement !== document.body;
  const isOtherTopic = before !== undefined && now !== undefined && before !== now;
  const tabs = next.kind === 'overview' ? ['promises', 'gaps'] : ['generated', 'operator'];
  const tab = now === undefined || tabs.includes(view.tab) ? view.tab : 'graph';
  screen = next;
  if (isOtherTopic) resetViewport();
  updateState({ tab, proving: undefined, selected: isOtherTopic ? undefined : view.selected });
  // The card that was pressed is gone, and the keyboard should go on in the graph that it led to.
  if (hadFocus && document.hasFocus() && document.activeElement === document.body) focusKey('canvas');
}

function identifyTopic(shown: Screen): string | undefined {
  if (shown.kind === 'overview') return JSON.stringify(shown.overview.region);
  return shown.kind === 'preview' ? shown.preview.target : undefined;
}

function runCommand(command: Command): void {
  if (command.type === 'tab') return updateState({ tab: command.tab });
  if (command.type === 'select') return selectEdge(command.edge);
  if (command.type === 'zoom') return zoomViewport(command.how);
  if (command.type === 'openFold' || command.type === 'closeFolds') resetViewport();
  if (SLOW_COMMANDS.includes(command.type)) document.body.ariaBusy = 'true';
  if (command.type === 'findFixes') updateState({ proving: command.edge });
  editor.postMessage(command);
}

/** Selects an edge. If the legend has the focus it keeps it, so that the same key selects the next edge. */
function selectEdge(id: string | undefined): void {
  if (!isGraphScreen(screen)) return;
  const { graph } = getContent(screen);
  const [previous, edge] = [findSelectedEdge(graph, view), graph.edges.find((each) => each.id === id)];
  updateState({ selected: edge && { id: edge.id, route: JSON.stringify(edge.route) } });
  if (edge && screen.kind === 'preview' && mayHaveFixes(edge, screen)) runCommand({ type: 'findFixes', edge: edge.id });
  const kept = edge ?? previous;
  if (kept && !document.activeElement?.closest('.legend')) focusKey(kept.id, { preventScroll: true });
  const pill = document.querySelector('.pill[aria-expanded=true]');
  if (pill) revealInViewport(pill);
}

function activateElement(target: Element): void {
  const command = target.closest('[data-command]')?.getAttribute('data-command');
  if (command) runCommand(JSON.parse(command) as Command);
}

function handleKey(event: KeyboardEvent): void {
  const { target, key } = event;
  if (!(target instanceof Element) || event.ctrlKey || event.altKey || event.metaKey) return;
  const [next, arrow, how] = [findNeighbour(target, key), ARROW_KEYS[key], ZOOM_KEYS[key]];
  if (how) {
    zoomViewport(how);
  } else if (arrow && event.shiftKey && view.tab === 'graph') {
    panViewport(arrow);
  } else if (next) {
    next.focus({ preventScroll: true });
    revealInViewport(next);
    if (next.role === 'tab') activateElement(next);
  } else if (key === 'Escape') {
    selectEdge(undefined);
  } else if ((key === 'Enter' || key === ' ') && target instanceof SVGElement) {
    activateElement(target);
  } else {
    return;
  }
  event.preventDefault();
}

window.addEventListener('message', ({ data }: MessageEvent<Screen>) => receiveScreen(data));
window.addEventListener('resize', () => updateState());
document.addEventListener('click', ({ target }) => target instanceof Element && activateElement(target));
document.addEventListener('keydown', handleKey);
// Reveal after a key, not at every change of focus: a card that moved under a pressed button would lose its click.
document.addEventListener('keyup', ({ key, target }) => {
  if (target instanceof Element && key === 'Tab') revealInViewport(target);
});
editor.postMessage({ type: 'ready' });
