export { CallsPage as default } from "../calls/calls-page.tsx";
