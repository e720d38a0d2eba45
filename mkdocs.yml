site_name: MATE
site_description: Unitree G1 humanoids that work together in MuJoCo
strict: true
exclude_docs: tools/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # web fonts would need the network
  icon:
    logo: material/robot
  palette:
    primary: blue grey
    accent: deep orange
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - navigation.sections
    - navigation.tabs

extra_css:
  - style.css
extra:
  generator: false

hooks:
  - docs/tools/offline_search.py

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [., policies]
          options:
            docstring_options: # a result is described in one paragraph, without a name
              returns_multiple_items: false
              returns_named_value: false
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true
            signature_crossrefs: true

markdown_extensions:
  - tables
  - toc:
      permalink: true
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.snippets:
      check_paths: true

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/run_and_record.md
      - tutorials/train_and_score.md
      - tutorials/write_a_task.md
  - How-to:
      - Set up:
          - how_to/install.md
          - how_to/workers.md
          - Upgrade: how_to/upgrade.md
      - Simulation:
          - how_to/watch.md
          - how_to/drivers.md
          - how_to/own_tasks.md
          - how_to/whole_body_skills.md
          - how_to/looks.md
          - how_to/own_room.md
          - how_to/own_objects.md
          - how_to/instructions.md
          - how_to/walker.md
      - Data:
          - how_to/record.md
          - how_to/teleoperate.md
          - how_to/teleoperate_whole_body.md
          - how_to/augment.md
          - how_to/audit.md
          - how_to/export.md
          - how_to/other_renderers.md
      - Learning:
          - how_to/train.md
          - how_to/robust_policy.md
          - how_to/eais.md
          - how_to/evaluate.md
          - how_to/benchmark.md
          - how_to/reinforcement_learning.md
      - Large models:
          - how_to/openpi.md
          - how_to/groot.md
          - how_to/openvla_oft.md
      - Hardware:
          - how_to/walkthrough.md
          - how_to/standin.md
          - how_to/real_robot.md
          - how_to/head_camera.md
  - Reference:
      - Simulation:
          - reference/environment.md
          - reference/action_modes.md
          - reference/vector.md
          - reference/warp.md
          - Tasks:
              - reference/tasks/index.md
              - reference/tasks/bottle_relay.md
              - reference/tasks/bottle_handoff.md
              - reference/tasks/coke_in_fridge.md
              - reference/tasks/bottle_into_cart.md
              - reference/tasks/push_hospital_bed.md
              - reference/tasks/team_carry.md
              - reference/tasks/carry_crate.md
              - reference/tasks/pour_into_cup.md
              - reference/tasks/stow_in_drawer.md
              - reference/tasks/clear_the_floor.md
              - reference/tasks/table_through_door.md
              - reference/tasks/pass_along.md
          - reference/objects.md
          - reference/gallery.md
          - reference/robot.md
          - reference/cameras.md
          - reference/walker.md
      - Formats and methods:
          - reference/episodes.md
          - reference/variants.md
          - reference/exports.md
          - reference/checkpoints.md
          - reference/eais.md
          - reference/eais_study.md
          - reference/benchmark.md
          - reference/large_models.md
          - Teleoperation protocol: reference/teleop_protocol.md
      - Hardware:
          - reference/safety.md
          - reference/real_robot.md
          - reference/builds.md
      - Figures:
          - reference/leaderboard.md
          - reference/results.md
          - reference/measurements.md
          - reference/speed.md
      - The project:
          - reference/commands.md
          - reference/examples.md
          - reference/architecture.md
          - reference/glossary.md
  - API:
      - api/mate_envs.md
      - mate_envs.authoring:
          - api/tasks.md
          - api/world.md
          - api/skills.md
      - api/mate_data.md
      - api/mate_policies.md
      - api/deploy_g1.md
