import type { Graph, GraphEdge, Variant } from '../../server/src/features/preview/view';
import { element, type Child, type Markup } from '../src/preview/drawing/markup';
import type { PreviewScreen } from '../src/preview/messages';
import { button, glyph, type Tab, type ViewState } from './controls';
import { edgeDetails } from './explanation';
import { graphView } from './graph';
import { yamlView } from './yaml';

const VARIANTS: readonly (readonly [Variant, string])[] = [
  ['written', 'As written'],
  ['generated', 'With generated policies'],
];

const TABS: readonly (readonly [Tab, string])[] = [
  ['graph', 'Graph'],
  ['generated', 'Generated YAML'],
  ['operator', 'Operator policies'],
];

const CHEVRON = 'M4 6l4 4 4-4';
const DOWNLOAD = 'M8 2v8M4.5 6.5L8 10l3.5-3.5M3 13.5h10';

export function previewPage(screen: PreviewScreen, view: ViewState): Markup {
  const { notes } = screen.preview;
  return element(
    'main',
    { class: 'preview' },
    heading(screen),
    toolbar(view.tab),
    ...notes.map((note) => element('p', { class: 'note', role: 'note' }, note)),
    element('div', { class: 'content', role: 'tabpanel', 'aria-labelledby': view.tab }, ...content(screen, view)),
  );
}

/** An edge stays selected when an edit changes its state, so that a fix can be seen to work. */
export function selectedEdge({ edges }: Graph, { selected }: ViewState): GraphEdge | undefined {
  return (
    edges.find(({ id }) => id === selected?.id) ?? edges.find(({ route }) => JSON.stringify(route) === selected?.route)
  );
}

function heading({ preview, variant }: PreviewScreen): Markup {
  const { kind, name, context, generatedYaml } = preview;
  const choices = VARIANTS.map(([each, label]) =>
    button({ type: 'variant', variant: each }, { 'aria-pressed': String(each === variant) }, label),
  );
  const picker = { class: 'quiet', title: 'Choose another job', 'aria-haspopup': 'listbox' };
  return element(
    'header',
    { class: 'heading' },
    element(
      'div',
      {},
      element('h1', {}, button({ type: 'pick' }, picker, element('span', {}, name), glyph(CHEVRON))),
      element('p', { class: 'muted' }, `${kind} in ${context}`),
    ),
    generatedYaml !== '' && element('div', { class: 'switch', role: 'group', 'aria-label': 'Policies' }, ...choices),
  );
}

function toolbar(active: Tab): Markup {
  const tabs = TABS.map(([tab, label]) => {
    const state = { 'aria-selected': String(tab === active), tabindex: tab === active ? 0 : -1 };
    return button({ type: 'tab', tab }, { id: tab, role: 'tab', ...state }, label);
  });
  const exporter = (type: 'exportSvg' | 'exportMermaid', format: string): Markup =>
    button({ type }, { class: 'quiet', 'aria-label': `Export ${format}` }, glyph(DOWNLOAD), format);
  return element(
    'div',
    { class: 'toolbar' },
    element('div', { role: 'tablist', 'aria-label': 'Views' }, ...tabs),
    active === 'graph' && element('div', {}, exporter('exportSvg', 'SVG'), exporter('exportMermaid', 'Mermaid')),
  );
}

function content(screen: PreviewScreen, view: ViewState): Child[] {
  const { preview, variant } = screen;
  const { graph, name, generatedYaml, operatorYaml } = preview;
  const empty = (text: string): Markup[] => [element('p', { class: 'notice' }, text)];
  switch (view.tab) {
    case 'graph': {
      const edge = selectedEdge(graph, view);
      return [
        variant === 'generated' && saveBar(),
        graphView(graph, edge, edge && edgeDetails(edge, screen, view)),
        !edge &&
          element(
            'p',
            { class: 'hint muted' },
            'Select an edge for its explanation and fix, or a node for its source.',
          ),
      ];
    }
    case 'generated':
      if (generatedYaml === '')
        return empty('JobNet generates policies for jobs and webhook servers. This is neither.');
      return [saveBar(), yamlView(generatedYaml, 'Generated policies')];
    case 'operator':
      if (operatorYaml === '') return empty(`No operator will create a network policy for ${name}.`);
      return [yamlView(operatorYaml, 'Operator policies')];
  }
}

function saveBar(): Markup {
  return element(
    'div',
    { class: 'note' },
    element('span', {}, 'These add to the policies that you have.'),
    button({ type: 'save' }, { class: 'primary' }, 'Save policies…'),
  );
}
