apiVersion: governance.toolkit/v1
name: support
version: "1.0"
default_action: deny
rules:
  - name: anyone-may-read
    condition: "tool_name == 'get_incident' or tool_name == 'get_charges'"
    action: allow
  - name: support-may-refund
    condition: "tool_name == 'refund_charge' and agent_did == 'support-agent'"
    action: allow
  - name: support-may-export
    condition: "tool_name == 'export_statement' and agent_did == 'support-agent'"
    action: allow
  - name: support-may-notify
    condition: "tool_name == 'subscribe_customer' and agent_did == 'support-agent'"
    action: allow
  - name: agents-never-delete
    description: Incidents are kept for audit.
    condition: "tool_name == 'delete_incident'"
    action: deny
