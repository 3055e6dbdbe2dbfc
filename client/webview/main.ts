/** Runs in the webview: draws the screen that the extension sends, and sends back what the user does. */
import { element, type Markup } from '../src/preview/drawing/markup';
import type { Action, Screen } from '../src/preview/messages';
import type { Command, ViewState } from './controls';
import { focus, render } from './dom';
import { explanationPage, mayHaveFixes } from './explanation';
import { neighbour } from './keyboard';
import { previewPage, selectedEdge } from './preview';
import { reviewPage } from './review';

declare function acquireVsCodeApi(): {
  postMessage(action: Action): void;
  getState(): ViewState | undefined;
  setState(state: ViewState): void;
};

const editor = acquireVsCodeApi();
let screen: Screen = { kind: 'notice', text: '' };
let view: ViewState = { tab: 'graph', ...editor.getState(), proving: undefined };

function page(): Markup {
  if (screen.kind === 'preview') return previewPage(screen, view);
  if (screen.kind === 'review') return reviewPage(screen);
  if (screen.kind === 'explanation') return explanationPage(screen.connection);
  return element('p', { class: 'notice', role: 'status' }, screen.text);
}

function update(change: Partial<ViewState>): void {
  view = { ...view, ...change };
  editor.setState(view);
  render(page());
}

function receive(next: Screen): void {
  // Most moves of the cursor change nothing, and a redraw would disturb a screen reader.
  if (JSON.stringify(next) === JSON.stringify(screen) && view.proving === undefined) return;
  const isSameJob =
    screen.kind !== 'preview' || next.kind !== 'preview' || screen.preview.target === next.preview.target;
  const isFresh = !isSameJob || screen.kind !== 'preview';
  screen = next;
  update({ proving: undefined, selected: isSameJob ? view.selected : undefined });
  // A graph that is larger than the panel starts at the job.
  if (isFresh) document.querySelector('.node.own')?.scrollIntoView({ block: 'center', inline: 'center' });
}

function run(command: Command): void {
  if (command.type === 'tab') return update({ tab: command.tab });
  if (command.type === 'select') return select(command.edge);
  if (command.type === 'findFixes') update({ proving: command.edge });
  editor.postMessage(command);
}

function select(id: string | undefined): void {
  if (screen.kind !== 'preview') return;
  const { graph } = screen.preview;
  const [previous, edge] = [selectedEdge(graph, view), graph.edges.find((each) => each.id === id)];
  update({ selected: edge && { id: edge.id, route: JSON.stringify(edge.route) } });
  if (edge && mayHaveFixes(edge, screen)) run({ type: 'findFixes', edge: edge.id });
  const kept = edge ?? previous;
  if (kept) focus(kept.id);
}

function activate(target: Element): void {
  const command = target.closest('[data-command]')?.getAttribute('data-command');
  if (command) run(JSON.parse(command) as Command);
}

function press(event: KeyboardEvent): void {
  const { target, key } = event;
  if (!(target instanceof Element) || event.ctrlKey || event.altKey || event.metaKey) return;
  const next = neighbour(target, key);
  if (next) {
    next.focus();
    if (next.role === 'tab') activate(next);
  } else if (key === 'Escape') {
    select(undefined);
  } else if ((key === 'Enter' || key === ' ') && target instanceof SVGElement) {
    activate(target);
  } else {
    return;
  }
  event.preventDefault();
}

window.addEventListener('message', ({ data }: MessageEvent<Screen>) => receive(data));
window.addEventListener('resize', () => render(page()));
document.addEventListener('click', ({ target }) => target instanceof Element && activate(target));
document.addEventListener('keydown', press);
editor.postMessage({ type: 'ready' });
