import { render } from 'preact';
import { App } from './app.tsx';
import { connect } from './hub.ts';

connect();
render(<App />, document.body.appendChild(document.createElement('div')));
