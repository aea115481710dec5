# The first rule that matches a call decides it.
version: "0.1"
default_action: DENY

rules:
  - name: ask_before_mcp_tools
    server: "*"
    action: PROMPT
    risk: MEDIUM
    reason: An MCP tool can do whatever its server can

  - name: ask_before_commands
    effects: runs_commands
    action: PROMPT
    risk: HIGH
    reason: A command can change any file in the workspace

  - name: ask_before_writes
    effects: writes_files
    action: PROMPT
    risk: MEDIUM
    reason: This changes a file

  - name: ask_before_setup_changes
    effects: changes_setup
    action: PROMPT
    risk: HIGH
    reason: This changes what an agent is told or may reach

  - name: ask_before_going_outward
    effects: goes_outward
    action: PROMPT
    risk: MEDIUM
    reason: This sends text out of the install

  - name: allow_reading
    effects: reads
    action: ALLOW
    reason: Reading changes nothing

  - name: allow_granted_work
    effects: [delegates, runs_gear]
    action: ALLOW
    reason: A wire or a grant allows this

  - name: allow_additions
    effects: changes_state
    action: ALLOW
    reason: This widens no agent's reach
